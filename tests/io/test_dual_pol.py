import shutil
from dataclasses import replace

import numpy as np
import pytest

from mmorbit.inference.scene import Scene
from mmorbit.inference.sources import Source
from mmorbit.io.bands import Bands
from mmorbit.io.product import ArrayProduct
from mmorbit.io.radiometry import Rule, from_log_grey
from mmorbit.io.readers.dual_pol import open_dual_pol
from mmorbit.model_file.preprocess import Preprocess

DUAL = Rule(logarithmic=True, dual_pol=True)
S1 = 'S1A_IW_GRDH_1SDV_.SAFE/measurement/s1a-iw-grd-{}-20200102t030405-00{}.tiff'


@pytest.fixture
def bands(sea):
    """A rough VV in which only one ship shows, at 12 times the water, and a VH with both."""
    ships = [(40, 40, 80, 60), (200, 200, 240, 220)]
    return dict(vv=5 * sea(ships[:1]), vh=sea(ships))


def contrasts(product, rule=DUAL, band=None, zoom=1):
    scene = Scene('a', product, Preprocess(rule), None, band)
    scene = scene if zoom == 1 else scene.resampled(np.full(2, zoom))
    amplitudes = from_log_grey(scene.read(scene.extent))
    places = ((50, 60), (210, 220))
    return pytest.approx([amplitudes[int(zoom * y), int(zoom * x), 0] for y, x in places], rel=0.15)


@pytest.mark.parametrize('zoom', [1, 0.5])
@pytest.mark.parametrize('names', [(), ('VH', 'VV'), ('Sigma0_HV_amplitude', 'HH')])
def test_two_bands_are_each_taken_over_their_own_clutter(bands, names, zoom):
    product = ArrayProduct(np.dstack([bands['vh'], bands['vv']]))
    product.bands = Bands(names)
    assert contrasts(product, zoom=zoom) == [12, np.sqrt((12**2 + 1) / 2)]
    assert contrasts(product, band='2') == [12, 1]
    assert not names or contrasts(product, replace(DUAL, dual_pol=False)) == [12, 1]


@pytest.mark.parametrize('form', ['folder', 'zip', 'measurement', 'loose'])
@pytest.mark.parametrize('present', [('vv', 'vh'), ('vv',)])
def test_a_file_for_each_polarisation_is_read_as_one(bands, geotiff, form, present):
    names = (
        ['[a]_VV.tif', '[a]_VH.tif']
        if form == 'loose'
        else [S1.format('vv', 1), S1.format('vh', 2)]
    )
    path, *_ = [geotiff(bands[band], name) for band, name in zip(present, names, strict=False)]
    if form in ('folder', 'zip'):
        path = path.parents[1]
    if form == 'zip':
        path = shutil.make_archive(path, 'zip', path.parent, path.name)
    with open_dual_pol(path) as product:
        assert contrasts(product) == [12, 8.5 if 'vh' in present else 1]
        assert product.spacing == pytest.approx((10, 10), rel=0.01)


def test_a_file_on_another_grid_is_no_partner(bands, geotiff):
    geotiff(bands['vh'][1:], 'a_vh.tif')
    with open_dual_pol(geotiff(bands['vv'], 'a_vv.tif')) as product:
        assert contrasts(product) == [12, 1]


def test_a_result_depends_on_the_crossed_file_too(bands, geotiff):
    source = Source(geotiff(bands['vv'], 'a_vv.tif'))
    alone = source.files()
    crossed = geotiff(bands['vh'], 'a_vh.tif')
    assert source.files() == [*alone, crossed]
