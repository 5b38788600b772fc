import multiprocessing
import os
from pathlib import Path

import numpy as np
import pytest
import rasterio
from mmengine.registry import init_default_scope
from PIL import Image

import mmorbit.plugins  # noqa: F401
from label_writers import WRITERS, random_set
from mmorbit.cli import main
from mmorbit.data.folder import LabelOptions
from mmorbit.data.index import index_folder

ROOT = Path(__file__).parents[1]
multiprocessing.set_forkserver_preload(['mmorbit.plugins'])  # whichever test starts that server
SLOW = ('test_stock_models', 'installed', 'exporting', 'test_faults', 'test_distributed', 'cli')


def pytest_collection_modifyitems(items):
    """The slow files go first, so that the two workers end together."""
    items.sort(key=lambda item: not any(name in item.nodeid.partition('::')[0] for name in SLOW))


@pytest.fixture(scope='session', autouse=True)
def private_cache(tmp_path_factory):
    os.environ['MMORBIT_CACHE'] = str(tmp_path_factory.mktemp('cache'))


@pytest.fixture(autouse=True)
def mmdet_scope():
    init_default_scope('mmdet')


@pytest.fixture(scope='session')
def root():
    return ROOT


@pytest.fixture(scope='session')
def real_data():
    if not os.environ.get('MMORBIT_DATA'):
        pytest.skip('MMORBIT_DATA is not set')
    return Path(os.environ['MMORBIT_DATA'])


@pytest.fixture(scope='session')
def tiny_config():
    return str(ROOT / 'tests' / 'tiny_config.py')


@pytest.fixture(scope='session')
def tiny_run(tmp_path_factory, tiny_config):
    """A finished run of two epochs. Tests must leave it as it is."""
    folder = tmp_path_factory.mktemp('run')
    assert main(['train', tiny_config, '--work-dir', str(folder)]) == 0
    return folder


@pytest.fixture
def error_line(capsys):
    """Runs a command that must fail, and returns its one line."""

    def run(*arguments):
        capsys.readouterr()
        assert main([str(argument) for argument in arguments]) == 1
        lines = capsys.readouterr().err.splitlines()
        (line,) = (one for one in lines if not one.endswith(' left'))  # progress aside
        return line

    return run


@pytest.fixture
def mstar_tree(tmp_path):
    """Chips with a bright 30 x 20 block at the centre, and a size for each class."""
    rng = np.random.default_rng(0)
    for angle in ('15_DEG', '17_DEG'):
        for name, side in (('2S1', 158), ('D7', 178), ('T62', 172)):
            folder = tmp_path / 'mstar' / angle / name
            folder.mkdir(parents=True)
            for number in range(4):
                chip = rng.rayleigh(20, (side, side)).astype(np.uint8)
                chip[side // 2 - 10 : side // 2 + 10, side // 2 - 15 : side // 2 + 15] = 255
                Image.fromarray(chip).save(folder / f'HB{number}.png')
    return tmp_path / 'mstar'


@pytest.fixture
def hulls():
    """A speckled sea with an oval ship in each box."""

    def make(boxes, shape=(300, 400)):
        pixels, (y, x) = np.random.default_rng(0).rayleigh(100, shape), np.indices(shape) + 0.5
        for x1, y1, x2, y2 in boxes:
            inside = np.hypot((2 * x - x1 - x2) / (x2 - x1), (2 * y - y1 - y2) / (y2 - y1)) < 1
            pixels[inside] += 1500
        return pixels.astype(np.uint16)

    return make


@pytest.fixture
def pictures(tmp_path):
    return random_set(tmp_path / 'originals', seed=0)


@pytest.fixture
def written(tmp_path, pictures):
    """Writes `pictures` in a label format, and returns the folder."""

    def write(label_format):
        WRITERS[label_format](tmp_path / 'mes données', pictures)
        return tmp_path / 'mes données'

    return write


@pytest.fixture(scope='session')
def survey():
    return lambda root, negatives=None, **told: index_folder(root, LabelOptions(**told), negatives)


@pytest.fixture
def sea():
    def make(boxes=(), shape=(300, 400)):
        pixels = np.random.default_rng(0).integers(80, 120, shape).astype(np.uint16)
        for x1, y1, x2, y2 in boxes:
            pixels[y1:y2, x1:x2] = 1200
        return pixels

    return make


@pytest.fixture
def geotiff(tmp_path):
    """By default in UTM zone 31 on its central meridian, with pixels of 10 m."""

    def write(pixels, name='scene.tif', **place):
        place = place or dict(crs=32731, transform=rasterio.Affine(10, 0, 500_000, 0, -10, 5e6))
        place['crs'] = rasterio.CRS.from_epsg(place['crs'])
        (path := tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        height, width = pixels.shape
        with rasterio.open(path, 'w', 'GTiff', width, height, 1, dtype=pixels.dtype, **place) as f:
            f.write(pixels, 1)
        return path

    return write
