import numpy as np
import pytest
import rasterio
from PIL import ExifTags, Image
from rasterio.control import GroundControlPoint
from rasterio.rpc import RPC

from mmorbit.errors import MMOrbitError
from mmorbit.io.gdal import files_of
from mmorbit.io.readers import open_product

WORLD = '10.0\n0.0\n0.0\n-10.0\n500005.0\n4999995.0\n'
UTM = rasterio.CRS.from_epsg(32631)
ESRI = UTM.to_wkt(version='WKT1_ESRI')


def brightest_on_map(path):
    with open_product(path) as product:
        row, column = np.unravel_index(
            product.read().sum(axis=2).argmax(), product.read().shape[:2]
        )
        return product.georeference.to_world(np.array([[column, row]]) + 0.5, UTM)[0]


def picture(path, **options):
    pixels = np.zeros((30, 40), np.uint8)
    pixels[5, 12] = 255
    Image.fromarray(pixels).save(path, **options)
    return path


@pytest.mark.parametrize(
    ('image', 'world', 'text', 'encoding'),
    [
        ('a.png', 'a.pgw', WORLD, 'utf-8'),
        ('a.JPG', 'a.JGW', WORLD.replace('\n', '\r\n') + '\r\n', 'utf-8-sig'),
        ('a.b.jpeg', 'a.b.jgw', WORLD.replace('.', ','), 'utf-8'),
        ('a.bmp', 'a.bmpw', WORLD, 'utf-16'),
        ('a.webp', 'a.wld', WORLD, 'utf-8'),
        ('a.tif', 'a.tfw', WORLD, 'utf-8-sig'),
    ],
)
def test_world_files_as_people_save_them(tmp_path, image, world, text, encoding):
    path = picture(tmp_path / image, lossless=True)
    (tmp_path / world).write_text(text, encoding, newline='')
    with open_product(path) as product:
        assert not product.georeference and 'Put a .prj beside it' in product.notes[0]
    (prj := path.with_suffix('.prj')).write_text(ESRI, encoding)
    assert brightest_on_map(path) == pytest.approx((500_125, 4_999_945), abs=0.01)
    assert {tmp_path / world, prj} <= set(files_of(path))  # so a rerun sees them change


@pytest.mark.parametrize('orientation', range(1, 9))
def test_a_turned_picture_keeps_its_place(tmp_path, orientation):
    (exif := Image.Exif())[ExifTags.Base.Orientation] = orientation
    (tmp_path / 'a.jgw').write_text(WORLD)
    (tmp_path / 'a.prj').write_text(ESRI)
    place = brightest_on_map(picture(tmp_path / 'a.jpg', exif=exif))
    assert place == pytest.approx((500_125, 4_999_945), abs=0.1)


def test_gdals_own_sidecar_places_a_picture(tmp_path):
    told = '<SRS>EPSG:32631</SRS><GeoTransform>500000,10,0,5000000,0,-10</GeoTransform>'
    (tmp_path / 'a.png.aux.xml').write_text(f'<PAMDataset>{told}</PAMDataset>')
    assert brightest_on_map(picture(tmp_path / 'a.png')) == pytest.approx((500_125, 4_999_945))


@pytest.mark.parametrize(
    ('world', 'prj', 'named'),
    [(WORLD[:20], ESRI, 'a.pgw'), ('0\n' * 6, ESRI, 'a.pgw'), (WORLD, 'UTM, I think', 'a.prj')],
)
def test_a_bad_sidecar_is_named(tmp_path, world, prj, named):
    (tmp_path / 'a.pgw').write_text(world)
    (tmp_path / 'a.prj').write_text(prj)
    with pytest.raises(MMOrbitError, match=named):
        brightest_on_map(picture(tmp_path / 'a.png'))


@pytest.mark.parametrize(
    ('middle', 'height', 'with_gcps'), [(0, 0, False), (400, 0, True), (2000, 2000, False)]
)
def test_rpcs_are_solved_at_sea_level_if_they_reach_it(
    swath, sea, geotiff, middle, height, with_gcps
):
    samples = np.random.default_rng(0).uniform((0, 0, -1), (400, 300, 1), (200, 3))
    places = swath().place(samples[:, :2], middle + 500 * samples[:, 2])
    (east, north), up = ((places - places.mean(axis=0)) / 0.05).T, samples[:, 2]
    # In the order of RPC00B, which counts from the first pixel's centre.
    terms = np.c_[
        up**0, east, north, up, east * north, east * up, north * up, east**2, north**2, up**2
    ]
    columns, lines = np.linalg.lstsq(terms, (samples[:, :2] - 0.5) / 200 - 1)[0].T
    one, offsets = [1] + [0] * 19, dict(line_off=200, samp_off=200, line_scale=200, samp_scale=200)
    rpcs = RPC(
        height_off=middle,
        height_scale=500,
        long_off=places[:, 0].mean(),
        lat_off=places[:, 1].mean(),
        long_scale=0.05,
        lat_scale=0.05,
        line_num_coeff=[*lines, *[0] * 10],
        samp_num_coeff=[*columns, *[0] * 10],
        line_den_coeff=one,
        samp_den_coeff=one,
        **offsets,
    )
    gcps = [GroundControlPoint(y, x, *place) for x, y, *place, _ in swath().grid(middle)]
    with open_product(
        geotiff(sea(), crs=4326, rpcs=rpcs, gcps=gcps if with_gcps else None)
    ) as product:
        assert swath().metres_off(product, height) < 1


@pytest.mark.parametrize(
    ('last', 'cause'), [((0, 0, 3, 45.5), 'one pixel two places'), ((0, 20, 5, 45), 'on one line')]
)
def test_useless_control_points_are_named(sea, geotiff, last, cause):
    gcps = [GroundControlPoint(*one) for one in [(0, 0, 3, 45), (0, 10, 4, 45), last]]
    with pytest.raises(MMOrbitError, match=rf'scene\.tif on the map .*{cause}'):
        brightest_on_map(geotiff(sea(), crs=4326, gcps=gcps))
