import shutil
from pathlib import Path

import numpy as np
import pytest
import rasterio
from rasterio.control import GroundControlPoint

from mmorbit.errors import MMOrbitError
from mmorbit.inference.inputs import find_sources
from mmorbit.io.readers import open_product

NAME = 'S1A_IW_GRDH_1SDV_20200102T030405_20200102T030430_030000_036F00_ABCD'
LONG = 's1a-iw-grd-{}-20200102t030405-20200102t030430-030000-036f00-00{}'
LAYOUTS = {
    'safe': (f'{NAME}.SAFE', LONG),
    'cog': (f'{NAME}_COG.SAFE', LONG + '-cog'),
    'aws': (NAME, 'iw-{}'),
}
FIELDS = ('pixel', 'line', 'longitude', 'latitude', 'height', 'incidenceAngle')


@pytest.fixture
def write(geotiff, tmp_path):
    """VV's pixels are 1, and VH's 2."""

    def product(grid, folder=f'{NAME}.SAFE', stem=LONG):
        root = tmp_path / 'in' / folder
        gcps = [GroundControlPoint(line, pixel, *place) for pixel, line, *place, _ in grid]
        rows = (map('<{0}>{1}</{0}>'.format, FIELDS, row, strict=True) for row in grid)
        points = ''.join(f'<geolocationGridPoint>{"".join(r)}</geolocationGridPoint>' for r in rows)
        (root / 'annotation').mkdir(parents=True)
        for number, band in enumerate(('vv', 'vh'), 1):
            name, pixels = stem.format(band, number), np.full((300, 400), number, np.uint16)
            geotiff(pixels, root / f'measurement/{name}.tiff', crs=4326, gcps=gcps)
            (root / f'annotation/{name}.xml').write_text(f'<product>{points}</product>')
        for name in ('quick-look.tif', 'icons/emblem.tif'):
            geotiff(np.zeros((9, 9), np.uint8), root / 'preview' / name)
        return root

    return product


def zipped(folder):
    return Path(shutil.make_archive(folder.with_suffix(''), 'zip', folder.parent, folder.name))


@pytest.mark.parametrize(
    'view',
    [
        dict(),
        dict(heading=190, spacing=300),
        dict(zone=32760, origin=(818e3, 8e6)),  # across the antimeridian
        dict(zone=32633, origin=(5e5, 9.4e6), heading=-60, spacing=100),  # at 85 degrees north
    ],
)
@pytest.mark.parametrize('form', ['folder', 'zip', 'file'])
def test_places_are_on_the_sea_whatever_the_terrain(swath, write, view, form):
    truth, heights = swath(**view), np.random.default_rng(1).uniform(0, 800, (5, 6))
    root = write(truth.grid(heights, heights.shape))
    path = zipped(root) if form == 'zip' else root
    with open_product(next(root.glob('m*/*-vv-*')) if form == 'file' else path) as product:
        assert truth.metres_off(product) < 5
        assert product.spacing == pytest.approx((truth.spacing,) * 2, rel=0.01)
        assert (product.acquired, product.notes) == ('2020-01-02T03:04:05Z', ())


def test_a_file_without_its_annotation_is_moved_roughly_and_says_so(swath, write):
    root = write(swath().grid(300))
    shutil.rmtree(root / 'annotation')
    with open_product(root) as product:
        assert swath().metres_off(product) < 110  # of 465 m
        assert 'nominal incidence' in product.notes[0]


def test_an_inland_scene_stays_at_its_height(swath, write):
    heights = 1100 + np.random.default_rng(1).uniform(-3, 3, (10, 21))
    with open_product(write(swath().grid(heights, heights.shape))) as product:
        assert swath().metres_off(product, 1100) < 10


def test_one_mean_height_for_each_line_is_no_sign_of_land(swath, write):
    heights = np.linspace(250, 750, 10)[:, None]
    with open_product(write(swath().grid(heights, (10, 21)))) as product:
        assert swath().metres_off(product) < 5


@pytest.mark.parametrize('layout', LAYOUTS)
def test_each_layout_is_one_scene_beside_its_zip(swath, write, layout):
    root = write(swath().grid(0), *LAYOUTS[layout])
    packed = zipped(root)
    sources, others = find_sources([root.parent], None)
    assert [source.path for source in sources] == [root]
    assert [(one.input, one.outcome) for one in others] == [(packed, 'merged')]
    for path in (root, packed):
        for band, value in ((None, 1), ('VH', 2), ('Sigma0_VH', 2), ('vv', 1)):
            with open_product(path, band) as product:
                assert (product.read() == value).all()
                assert product.acquired == '2020-01-02T03:04:05Z'


@pytest.mark.parametrize('band', ['hh', 'nonsense', '3'])
def test_a_band_that_is_lacking_is_refused(swath, write, band):
    root = write(swath().grid(0))
    with pytest.raises(MMOrbitError, match=f'no band {band}, only VH and VV'):
        open_product(root, band).__enter__()
    with pytest.raises(MMOrbitError, match=f'no band {band}, only VV'):
        open_product(next(root.glob('m*/*-vv-*')), band).__enter__()


def test_overlapping_bursts_get_no_coordinates(swath, write):
    root = write(swath().grid(0), stem=LONG.replace('iw-grd', 'iw1-slc'))
    for path in (root, file := next(root.glob('measurement/*'))):
        with pytest.raises(MMOrbitError, match='TOPSAR-Deburst'), open_product(path) as product:
            _ = product.georeference
    with rasterio.open(tile := file.rename(root.parent / 'tile.tif'), 'r+') as dataset:
        dataset.update_tags(TIFFTAG_IMAGEDESCRIPTION='Sentinel-1A IW SLC L1')
    with open_product(tile) as product:
        assert not product.georeference and 'bursts overlap' in product.notes[0]


def test_a_damaged_annotation_is_named(swath, write):
    (file,) = (root := write(swath().grid(0))).glob('annotation/*-vv-*')
    file.write_text(file.read_text()[:200])
    with pytest.raises(MMOrbitError, match=file.name), open_product(root) as product:
        _ = product.georeference
