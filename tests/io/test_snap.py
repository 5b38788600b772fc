import shutil

import numpy as np
import pytest
import tifffile
from rasterio import CRS
from rasterio.warp import transform

from mmorbit.errors import MMOrbitError
from mmorbit.inference.inputs import find_sources
from mmorbit.io.readers import open_product
from mmorbit.io.saving import save_as_tiff

VALUES = np.random.default_rng(0).random((4, 300, 400), np.float32)
IN_DEGREES = (1, 1, 2, 3, 1024, 0, 1, 2, 1025, 0, 1, 1, 2048, 0, 1, 4326)
FIELDS = ('pixel', 'line', 'longitude', 'latitude', 'height', 'incidenceAngle')


def tag(name, *inside, **children):
    children = (f'<{key}>{value}</{key}>' for key, value in children.items())
    return f'<{name}>{"".join([*inside, *children])}</{name}>'


def metadata(name, *inside, **told):
    told = (f'<MDATTR name="{key}">{value}</MDATTR>' for key, value in told.items())
    return f'<MDElem name="{name}">{"".join([*inside, *told])}</MDElem>'


def document(names, *more):
    """A name in brackets is that of a band which is only a formula."""
    infos = [
        tag(
            'Spectral_Band_Info',
            BAND_INDEX=index,
            BAND_NAME=name.strip('()'),
            PHYSICAL_UNIT='intensity',
            NO_DATA_VALUE_USED='true',
            NO_DATA_VALUE=-1,
            VIRTUAL_BAND=str(name[0] == '(').lower(),
        )
        for index, name in enumerate(names)
    ]
    start = tag('Production', PRODUCT_SCENE_RASTER_START_TIME='05-MAR-2024 17:22:33.250000')
    body = tag('Dimap_Document', start, tag('Image_Interpretation', *infos), *more)
    return f'<?xml version="1.0" encoding="ISO-8859-1"?>\n{body}'


def envi(path, values):
    path.parent.mkdir(parents=True, exist_ok=True)
    values.astype('>f4').tofile(path.with_suffix('.img'))
    path.write_text(
        f'ENVI\nsamples = {values.shape[1]}\nlines = {len(values)}\nbands = 1\nheader offset = 0\n'
        'file type = ENVI Standard\ndata type = 4\ninterleave = bsq\nbyte order = 1\n'
    )


@pytest.fixture(params=['tiff', 'dimap'])
def write(request, tmp_path):
    """`places` gives the longitudes and latitudes of the tie points at its pixels."""
    ties = np.dstack(np.meshgrid(0.5 + 10.5 * np.arange(39), 0.5 + 11.5 * np.arange(27)))
    flat = ties.reshape(-1, 2)

    def tiff(names, places, *more):
        points = np.insert(np.c_[flat, places(flat)], [2, 4], 0, axis=1).ravel()
        tags = [
            (33550, 'd', 3, (9e-5, 9e-5, 0)),
            (33922, 'd', len(points), points.tolist()),
            (34735, 'H', 16, IN_DEGREES),
            (65000, 's', 0, document(names, *more)),
        ]
        values = VALUES[: sum(name[0] != '(' for name in names)]
        layout = dict(photometric='minisblack', planarconfig='separate', rowsperstrip=300)
        tifffile.imwrite(
            path := tmp_path / 'a.tif', values, byteorder='>', extratags=tags, **layout
        )
        return path

    def dimap(names, places, *more):
        files, grids, stored = [], [], iter(VALUES)
        for index, name in enumerate(names):
            if name[0] != '(':
                envi(tmp_path / (href := f'a.data/{name}.hdr'), next(stored))
                files += [tag('Data_File', f'<DATA_FILE_PATH href="{href}"/>', BAND_INDEX=index)]
        for index, name in enumerate(('longitude', 'latitude')):
            href = f'a.data/tie_point_grids/{name}.hdr'
            envi(tmp_path / href, places(flat)[:, index].reshape(27, 39))
            link = f'<TIE_POINT_GRID_FILE_PATH href="{href}"/>'
            files += [tag('Tie_Point_Grid_File', link, TIE_POINT_GRID_INDEX=index)]
            steps = dict(OFFSET_X=0.5, OFFSET_Y=0.5, STEP_X=10.5, STEP_Y=11.5)
            told = dict(TIE_POINT_GRID_INDEX=index, TIE_POINT_GRID_NAME=name, **steps)
            grids += [tag('Tie_Point_Grid_Info', **told)]
        parts = tag('Data_Access', *files), tag('Tie_Point_Grids', *grids)
        (path := tmp_path / 'a.dim').write_text(document(names, *parts, *more), 'latin-1')
        return path

    return tiff if request.param == 'tiff' else dimap


def test_bands_time_and_tie_points_survive_a_copy(write, swath, tmp_path):
    path = write(['Sigma0_VH', '(Ratio)', 'Sigma0_VV', 'elevation'], swath().place)
    with open_product(path) as product:
        assert product.acquired == '2024-03-05T17:22:33Z'
        save_as_tiff(product, tmp_path / 'copy.tif')
    for file in (path, tmp_path / 'copy.tif'):
        with open_product(file) as product:
            assert product.bands.names == ('Sigma0_VH', 'Sigma0_VV', 'elevation')
            assert (product.bands.units[1], product.bands.nodata) == ('intensity', -1)
            assert (product.read((5, 7, 50, 90)) == np.dstack(VALUES[:3, 7:90, 5:50])).all()
            assert swath().metres_off(product) < 1


def test_i_and_q_become_an_amplitude_for_each_polarisation(write, swath):
    with open_product(write(['i_VH', 'q_VH', 'i_VV', 'q_VV'], swath().place)) as product:
        assert product.bands.names == ('Amplitude_VH', 'Amplitude_VV')
        assert np.allclose(product.read()[..., 1], abs(VALUES[2] + 1j * VALUES[3]))


def test_tie_points_from_sentinel_1_are_moved_to_the_sea(write, swath):
    rows = swath().grid(np.linspace(0, 300, 4))
    points = [
        metadata('geolocationGridPoint', **dict(zip(FIELDS, one, strict=True))) for one in rows
    ]
    original = (
        metadata('adsHeader', productType='GRD'),
        metadata('geolocationGridPointList', *points),
    )

    def on_terrain(pixels):
        return swath().place(pixels, pixels[:, 0] * 300 / 399)

    with open_product(write(['Sigma0_VH', 'Sigma0_VV'], on_terrain, *original)) as product:
        assert swath().metres_off(product) < 3


def test_bursts_must_have_been_joined(write, swath):
    slc = metadata('Abstracted_Metadata', PRODUCT_TYPE='SLC', ACQUISITION_MODE='IW')
    path = write(['i_IW1_VV', 'q_IW1_VV'], swath().place, slc)
    with pytest.raises(MMOrbitError, match='bursts overlap'), open_product(path) as product:
        _ = product.georeference
    joined = metadata('node.1', operator='TOPSAR-Deburst')
    with open_product(write(['i_IW1_VV', 'q_IW1_VV'], swath().place, slc, joined)) as product:
        assert swath().metres_off(product) < 1


@pytest.mark.parametrize('write', ['dimap'], indirect=True)
def test_a_projected_dimap_is_one_scene_in_any_guise(write, swath, geotiff, tmp_path):
    on_map = (
        tag('Coordinate_Reference_System', WKT=f'\n  {CRS.from_epsg(32631).to_wkt()}\n'),
        tag('Geoposition', IMAGE_TO_MODEL_TRANSFORM='10.0,1.0,2.0,-10.0,500000.0,5000000.0'),
    )
    path = write(['Sigma0_VV'], swath().place, *on_map)
    geotiff(VALUES[0], 'a.data/quicklooks/small.tif')
    assert [one.path for one in find_sources([tmp_path, tmp_path / 'a.data'], None)[0]] == [path]
    packed = shutil.make_archive(f'{tmp_path}-packed', 'zip', tmp_path)
    with open_product(path) as product:
        save_as_tiff(product, tmp_path / 'copy.tif')
    for source in (path, tmp_path / 'a.data', tmp_path / 'copy.tif'):
        with open_product(source) as product:
            place = product.georeference.to_world(np.array([[100, 50]]))
            assert np.ravel(transform(4326, 32631, *place.T)) == pytest.approx((501_100, 4_999_600))
    with open_product(packed) as product:
        assert (product.read()[..., 0] == VALUES[0]).all()

    (band := tmp_path / 'a.data/Sigma0_VV.img').write_bytes(band.read_bytes()[:-400])
    with pytest.raises(MMOrbitError, match=r'Sigma0_VV\.img is cut short'):
        open_product(path).__enter__()
    band.unlink()
    with pytest.raises(MMOrbitError, match=r'needs .*Sigma0_VV\.img'):
        open_product(path).__enter__()
