import pickle
import tarfile
from pathlib import Path

import pytest
import torch

from mmorbit.compat.checkpoints import read_checkpoint
from mmorbit.errors import MMOrbitError


class Trap:
    def __reduce__(self):
        return Path.touch, (Path('sprung'),)


def write_tar(path):
    Path('storages').write_bytes(pickle.dumps(Trap()))
    with tarfile.open(path, 'w') as archive:
        archive.add('storages')


@pytest.mark.parametrize(
    'write',
    [
        write_tar,
        lambda path: torch.save(Trap(), path),
        lambda path: torch.save(Trap(), path, _use_new_zipfile_serialization=False),
        lambda path: path.write_bytes(pickle.dumps(Trap())),
    ],
)
def test_no_form_of_archive_runs_its_code(write, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write(tmp_path / 'theirs.pth')
    with pytest.raises(MMOrbitError, match=r'theirs\.pth.*more than weights'):
        read_checkpoint(tmp_path / 'theirs.pth')
    assert not Path('sprung').exists()


@pytest.mark.parametrize('zipped', [True, False])
def test_both_plain_formats_open(zipped, tmp_path):
    torch.manual_seed(0)
    shared = torch.rand(6, 5)
    weights = torch.nn.BatchNorm2d(3).state_dict() | dict(turned=shared.T, part=shared[2:, 1])
    weights |= dict(half=shared.bfloat16(), none=torch.ones(0), own=torch.nn.Parameter(shared))
    content = dict(meta=dict(CLASSES=('a', 'é')), state_dict=weights)
    torch.save(content, path := tmp_path / 'a.pth', _use_new_zipfile_serialization=zipped)
    read = read_checkpoint(path)
    assert read['meta'] == content['meta']
    torch.testing.assert_close(read['state_dict'], weights, rtol=0, atol=0)
    path.write_bytes(path.read_bytes()[:-3])
    with pytest.raises(MMOrbitError, match='damaged'):
        read_checkpoint(path)
