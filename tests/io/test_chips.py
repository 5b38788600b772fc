import hashlib

import numpy as np
import pytest
from PIL import Image

from mmorbit.errors import MMOrbitError
from mmorbit.io.chips import read_chip, read_vehicle_mask
from mmorbit.io.phoenix import read_magnitude


@pytest.fixture
def phoenix_file(tmp_path):
    magnitude = np.arange(1, 13).reshape(3, 4)
    payload = np.array([magnitude, -magnitude], '>f4').tobytes()
    header = (
        '\n[PhoenixHeaderVer01.04]\nPhoenixHeaderLength= 00256\nEmpty= \nNumberOfColumns= 4\n'
        f'NumberOfRows= 3\nChip_MD5_CheckSum= {hashlib.md5(payload).hexdigest()}\n'
        '[EndofPhoenixHeader]\n'
    )
    (tmp_path / 'HB1.015').write_bytes(header.encode().ljust(256) + payload)
    return tmp_path / 'HB1.015'


def test_phoenix_magnitude(phoenix_file):
    assert read_magnitude(phoenix_file).tolist() == np.arange(1, 13).reshape(3, 4).tolist()


@pytest.mark.parametrize(
    ('damage', 'cause'),
    [
        (lambda data: data[:-9], 'cut short'),
        (lambda data: data[:-1] + b'x', 'checksum'),
        (lambda data: data[40:], 'no Phoenix header'),
    ],
)
def test_a_damaged_phoenix_file_is_named(phoenix_file, damage, cause):
    phoenix_file.write_bytes(damage(phoenix_file.read_bytes()))
    with pytest.raises(MMOrbitError, match=rf'HB1\.015 .*{cause}'):
        read_chip(phoenix_file)


def test_a_real_phoenix_file_shows_what_its_jpeg_does(real_data):
    raw = read_chip(real_data / 'mstar/phoenix/T72_HB03787.015')
    jpeg = read_chip(real_data / 'mstar/chips/17_DEG/T72/HB03787.015.jpeg')
    assert np.corrcoef(raw.ravel(), jpeg.ravel())[0, 1] > 0.95  # the JPEG saturates sooner


def test_16_bit_chips_are_scaled_and_not_clipped(tmp_path):
    Image.fromarray(np.array([[500, 1000, 4000]], np.uint16)).save(tmp_path / 'deep.png')
    assert read_chip(tmp_path / 'deep.png').tolist() == [[12, 24, 96]]


@pytest.mark.parametrize('row', [(0, 1, 2), (0, 255, 0)])
def test_masks_by_code_or_in_white(tmp_path, row):
    Image.fromarray(np.array([row], np.uint8)).save(tmp_path / 'mask.png')
    assert read_vehicle_mask(tmp_path / 'mask.png', (1, 3)).tolist() == [[False, True, False]]
