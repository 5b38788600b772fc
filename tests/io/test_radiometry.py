import numpy as np
import pytest
import rasterio
from mmcv.transforms import LoadImageFromFile
from PIL import Image

from label_writers import write_raster
from mmorbit.data.probe import probe_image
from mmorbit.errors import MMOrbitError
from mmorbit.io.bands import Bands
from mmorbit.io.radiometry import Rule, interpret
from mmorbit.io.readers import open_product
from mmorbit.transforms import LoadRaster, Radiometry


def network_input(path, window=None, **rule):
    return Radiometry(**rule)(LoadRaster()({'img_path': str(path), 'window': window}))['img']


@pytest.fixture(scope='module')
def scene():
    """Sea with a mean amplitude of 200, a ship ten times as bright, and a border of no data."""
    amplitude = np.ceil(np.random.default_rng(0).rayleigh(200 / np.sqrt(np.pi / 2), (200, 260)))
    amplitude[50:60, 100:130] = 2000
    amplitude[:, :40] = 0
    return amplitude.astype(np.float32)


@pytest.fixture
def reference(scene, tmp_path):
    return network_input(write_raster(tmp_path / 'reference.tif', [scene.astype(np.uint16)]))


def test_gain_comes_from_the_clutter(reference):
    assert reference.shape == (200, 260, 3)
    assert reference[100:, 40:].mean() == pytest.approx(16, rel=0.04)
    assert reference[55, 110, 0] == pytest.approx(160, rel=0.04)
    assert not reference[:, :40].any()


def with_fill(values, scene, fill):
    return np.where(scene > 0, values, fill).astype(np.float32)


def decibels(scene):
    return 20 * np.log10(np.maximum(scene, 1) / 5000)


def complex_of(scene):
    phase = np.random.default_rng(1).uniform(0, 2 * np.pi, scene.shape)
    return (scene * np.exp(1j * phase)).astype(np.complex64)


FORMS = {
    'float amplitude': lambda s: ([s / 777], {}, dict(float_units='amplitude')),
    'float intensity': lambda s: ([(s / 5000) ** 2], {}, dict(float_units='intensity')),
    'named intensity': lambda s: ([s**2], dict(names=['Sigma0_VV']), {}),
    'decibels with NaN': lambda s: ([with_fill(decibels(s), s, np.nan)], {}, {}),
    'decibels with 0': lambda s: ([with_fill(decibels(s), s, 0)], {}, {}),
    'decibels with -inf': lambda s: ([with_fill(decibels(s), s, -np.inf)], {}, {}),
    'decibels with -100': lambda s: ([with_fill(decibels(s), s, -100)], {}, {}),
    'decibels with 9999': lambda s: ([with_fill(decibels(s), s, 9999)], {}, {}),
    'undeclared 65535': lambda s: ([with_fill(s, s, 65535).astype('u2')], {}, {}),
    'intensity with 1': lambda s: (
        [with_fill((s / 5000) ** 2, s, 1)], {}, dict(float_units='intensity'),
    ),
    'decibels, whatever the rule': lambda s: (
        [with_fill(decibels(s), s, -9999)], {}, dict(float_units='intensity'),
    ),
    'positive decibels': lambda s: (
        [with_fill(decibels(s) + 80, s, np.nan)], {}, dict(float_units='decibels'),
    ),
    'declared nodata': lambda s: ([with_fill(s, s, 65535).astype('u2')], dict(nodata=65535), {}),
    'complex': lambda s: ([complex_of(s)], {}, {}),
    'I and Q': lambda s: ([complex_of(s).real, complex_of(s).imag], {}, {}),
    'VH and VV': lambda s: (np.uint16([s[::-1] / 5, s]), dict(names=['VH', 'VV']), {}),
    'band by name': lambda s: (np.uint16([s, s[::-1]]), dict(names=['HV', 'HH']), dict(band='hv')),
    'band by number': lambda s: (np.uint16([s[::-1], s]), {}, dict(band='2')),
}  # fmt: skip


@pytest.mark.parametrize('form', FORMS)
def test_every_form_of_a_scene_gives_the_same_input(form, scene, reference, tmp_path):
    bands, profile, rule = FORMS[form](scene)
    path = write_raster(tmp_path / 'scene.tif', bands, **profile)
    np.testing.assert_allclose(network_input(path, **rule), reference, atol=0.01)


@pytest.mark.parametrize('name', ['deep.png', 'deep.tif'])
def test_mmcvs_loader_leads_to_the_same_input(name, scene, reference, tmp_path):
    path = write_raster(tmp_path / name, [scene.astype(np.uint16)])
    loaded = LoadImageFromFile(color_type='unchanged')({'img_path': str(path)})
    assert (Radiometry()(loaded)['img'] == reference).all()
    assert (network_input(path) == reference).all()


def test_land_does_not_move_the_gain(scene, reference, tmp_path):
    coast = np.vstack([scene[:192], *[scene[:192] * 6] * 4]).astype(np.uint16)
    with_land = network_input(write_raster(tmp_path / 'coast.tif', [coast]))
    np.testing.assert_allclose(with_land[:192], reference[:192], rtol=0.04)


def test_a_window_is_normalised_as_in_its_scene(scene, reference, tmp_path):
    ship = network_input(tmp_path / 'reference.tif', (100, 50, 130, 60))
    assert (ship == reference[50:60, 100:130]).all()


@pytest.mark.parametrize(
    ('bands', 'option'),
    [(np.ones((1, 8, 8), 'f4'), '--units'), (np.ones((2, 8, 8), 'u2'), '--band')],
)
def test_what_a_file_does_not_tell_is_asked_for(bands, option, tmp_path):
    with pytest.raises(MMOrbitError, match=rf'silent\.tif .*{option}'):
        network_input(write_raster(tmp_path / 'silent.tif', bands))


@pytest.mark.parametrize(('name', 'depth'), [('a.png', 1), ('a.tif', 1), ('a.png', 257)])
def test_colour_stays_as_it_is(name, depth, tmp_path):
    rgb = np.random.default_rng(0).integers(0, 256, (3, 20, 30))
    path = write_raster(tmp_path / name, (rgb * depth).astype('u1' if depth == 1 else 'u2'))
    np.testing.assert_allclose(
        network_input(path, optical=True), rgb[::-1].transpose(1, 2, 0), atol=1e-3
    )


@pytest.mark.parametrize('bits', [10, 12, 14])
def test_a_cameras_bits_fill_the_range(bits, tmp_path):
    rgb = np.random.default_rng(0).integers(0, 256, (3, 20, 30))
    path = write_raster(tmp_path / 'a.png', np.uint16(np.rint(rgb * (2**bits - 1) / 255)))
    assert probe_image(path).colour
    np.testing.assert_allclose(
        network_input(path, optical=True), rgb[::-1].transpose(1, 2, 0), atol=0.2
    )


def test_oversized_images_are_refused_from_their_headers(tmp_path):
    shape = dict(width=200_001, height=200_001, count=1, dtype='uint8')
    rasterio.open(tmp_path / 'vast.tif', 'w', **shape, tiled=True, sparse_ok=True).close()
    with pytest.raises(MMOrbitError, match=r'vast\.tif .*limit is 200,000'):
        network_input(tmp_path / 'vast.tif')
    Image.new('1', (14_000, 14_000)).save(tmp_path / 'vast.png', compress_level=1)
    with pytest.raises(MMOrbitError, match=r'vast\.png .*170,000,000'):
        network_input(tmp_path / 'vast.png')


@pytest.mark.parametrize(
    ('name', 'amplitude_of'),
    [
        ('iw-vv.tiff', lambda bands: bands[0]),
        ('Spain_7370579_S1Hand.tif', lambda bands: 10 ** (bands[0] / 20)),
        ('warped_winnipeg.slc.vrt', lambda bands: abs(bands[0])),
        ('sicd_50x50.nitf', lambda bands: np.linalg.norm(bands, axis=0)),
    ],
)
def test_real_rasters_become_linear_amplitude(real_data, name, amplitude_of):
    grey = network_input(real_data / 'rasters' / name)[..., 0]
    with rasterio.open(real_data / 'rasters' / name) as raster:
        amplitude = np.nan_to_num(amplitude_of(raster.read()))
    unclipped = (grey < 255) & (amplitude > 0)
    gains = grey[unclipped] / amplitude[unclipped]
    assert np.median(abs(np.diff(gains)) / gains[1:]) < 1e-3  # the clutter changes slowly
    assert 12 < np.median(grey[unclipped]) < 64


def test_real_pictures_are_told_from_decibels(real_data):
    def units(path):
        with open_product(path) as product:
            return interpret(product.sample(), product.bands, Rule(), path).units

    assert units(real_data / 'rasters/umbra_mount_yasur.tiff') == 'decibels'
    linear = sorted([*real_data.glob('sentinel1-land/*/*'), *real_data.glob('mstar/clutter/*')])
    assert {units(path) for path in linear[::3]} == {'amplitude'}


@pytest.mark.parametrize(('white', 'kind'), [(255, 'u1'), (200, 'u1'), (255, 'u2'), (4095, 'u2')])
def test_clipped_ships_on_a_bright_filtered_sea_are_not_decibels(white, kind):
    rng = np.random.default_rng(0)
    scene = rng.normal(0.3, 0.03, (256, 256, 1))
    scene[100:110, 80:120] = rng.uniform(0.5, 1.5, (10, 40, 1))

    def units(values):
        return interpret(np.rint(white * values).astype(kind), Bands(), Rule(), 'sea').units

    assert units(scene.clip(max=1)) == 'amplitude'
    assert units(np.where(scene > 0.5, 0.6 * scene, scene)) == 'decibels'  # faint, unclipped


def test_the_logarithm_keeps_what_the_linear_rule_clips(tmp_path):
    pixels = np.full((96, 96), 100, np.uint16)
    pixels[0, :4] = 0, 3000, 6000, 60000
    grey = network_input(write_raster(tmp_path / 'ship.tif', [pixels]), logarithmic=True)
    expected = 255 * np.log([1, 31, 61, 129, 2]) / np.log(129)
    assert grey.shape == (96, 96, 1) and grey[0, :5, 0].tolist() == expected.round().tolist()
