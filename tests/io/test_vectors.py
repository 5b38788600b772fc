import json
import zipfile

import numpy as np
import pyogrio.raw
import pytest
import shapely
from rasterio import CRS
from rasterio.warp import transform

from mmorbit.errors import MMOrbitError
from mmorbit.io.vectors import read_vectors, vector_files

PLOT = shapely.box(500_000, 4_700_000, 500_300, 4_700_200)  # in UTM 33N
DRIVERS = {'.shp': 'ESRI Shapefile', '.gpkg': 'GPKG', '.kml': 'KML', '.geojson': 'GeoJSON'}


def in_degrees(shape, crs=32633):
    return shapely.transform(shape, lambda points: np.transpose(transform(crs, 4326, *points.T)))


def write(path, shape=PLOT, crs='EPSG:32633', **options):
    shapes, names = shapely.to_wkb([shape]), [np.array(['Å 007'], object)]
    options |= dict(driver=DRIVERS[path.suffix], geometry_type=shape.geom_type, crs=crs)
    pyogrio.raw.write(path, shapes, names, ['Name'], **options)
    return path


def geojson(path, shape, crs=None):
    path.write_text(json.dumps({**shapely.geometry.mapping(shape), 'crs': crs}))
    return path


def covers(path, longitude, latitude):
    _, shapes = read_vectors(path).near(point := shapely.Point(longitude, latitude))
    return bool(shapely.intersects(shapes, point).any())


@pytest.mark.parametrize('suffix', [*DRIVERS, '.zip', '.kmz'])
def test_every_format_gives_degrees_and_properties(tmp_path, suffix):
    path = write(tmp_path / f'plot{ {".zip": ".shp", ".kmz": ".kml"}.get(suffix, suffix) }')
    if suffix != path.suffix:
        with zipfile.ZipFile(packed := tmp_path / f'packed{suffix}', 'w') as archive:
            for part in vector_files(path):
                archive.write(part, f'inner/{part.name}')
        path = packed
    (odd := tmp_path / 'a #1? b!c;d').mkdir()
    for part in vector_files(path):
        part.rename(odd / part.name)
    vectors = read_vectors(odd / path.name)
    assert shapely.hausdorff_distance(vectors.shapes, in_degrees(PLOT)) < 1e-8
    assert vectors.properties[0]['Name'] == 'Å 007'


@pytest.mark.parametrize(
    'crs',
    [
        {'type': 'name', 'properties': {'name': 'urn:ogc:def:crs:EPSG:6.6:32633'}},
        {'type': 'name', 'properties': {'name': 'http://www.opengis.net/def/crs/EPSG/0/32633'}},
        {'type': 'name', 'properties': {'name': CRS.from_epsg(32633).to_wkt()}},
        {'type': 'EPSG', 'properties': {'code': 32633}},
        '+proj=utm +zone=33 +datum=WGS84',
    ],
)
def test_geojson_names_its_crs_in_many_ways(tmp_path, crs):
    shapes = read_vectors(geojson(tmp_path / 'a.json', PLOT, crs)).shapes
    assert shapely.hausdorff_distance(shapes, in_degrees(PLOT)) < 1e-8


FIJI = shapely.Polygon([(179, -17), (-179, -17), (-179, -16), (179, -16)])
LAGOON = [(179.8, -16.6), (-179.8, -16.6), (-179.8, -16.4), (179.8, -16.4)]


@pytest.mark.parametrize(
    ('shape', 'crs', 'inside', 'outside'),
    [
        (FIJI, None, [(179.5, -16.5), (-179.5, -16.5)], [(0, -16.5), (178, -16.5)]),
        (shapely.Polygon(FIJI.exterior, [LAGOON]), None, [(-179.5, -16.5)], [(-179.9, -16.5)]),
        (shapely.box(179, -17, 181, -16), None, [(-179.5, -16.5)], [(0, -16.5)]),
        (shapely.box(-180, -60, 180, 60), None, [(0, 0), (179, 0)], [(0, 70)]),
        (shapely.box(7e5, 8e6, 9e5, 8.2e6), 'EPSG:32760', [(-179.9, -17)], [(0, -17)]),
        (shapely.box(-1e6, -1e6, 1e6, 1e6), 'EPSG:3031', [(0, -85), (170, -89)], [(0, -70)]),
    ],
)
def test_no_shape_is_torn_at_the_antimeridian(tmp_path, shape, crs, inside, outside):
    path = geojson(tmp_path / 'a.json', shape, crs)
    assert all(covers(path, *point) for point in inside)
    assert not any(covers(path, *point) for point in outside)


def test_kml_is_read_from_every_folder(tmp_path):
    ring = '<coordinates>{0},1,9 {0},2,9 9,2,9</coordinates>'  # left open, as people type it
    polygon = (
        f'<Polygon><outerBoundaryIs><LinearRing>{ring}</LinearRing></outerBoundaryIs></Polygon>'
    )
    marks = [
        f'<Placemark><MultiGeometry>{polygon.format(x)}</MultiGeometry></Placemark>' for x in '123'
    ]
    folders = '{}<Folder><name>a</name>{}<Folder><name>a</name>{}</Folder></Folder>'.format(*marks)
    kml = f'<kml xmlns="http://earth.google.com/kml/2.1"><Document>{folders}</Document></kml>'
    (tmp_path / 'a.kml').write_text(kml)
    assert sorted(shapely.area(read_vectors(tmp_path / 'a.kml').shapes)) == [3, 3.5, 4]


def test_what_is_ambiguous_or_broken_is_named(tmp_path):
    def refusal(path):
        with pytest.raises(MMOrbitError, match=path.name) as raised:
            read_vectors(path)
        return str(raised.value)

    write(tmp_path / 'a.shp').with_suffix('.prj').unlink()
    assert '.prj' in refusal(tmp_path / 'a.shp')
    write(write(tmp_path / 'a.gpkg', layer='land'), layer='harbours')
    assert 'land, harbours' in refusal(tmp_path / 'a.gpkg')
    assert 'either way' in refusal(geojson(tmp_path / 'a.json', shapely.box(-100, 0, 100, 9)))
    assert 'no EPSG code' in refusal(geojson(tmp_path / 'a.json', PLOT, 'local grid'))
    (tmp_path / 'a.json').write_text('{"type": "LineString", "coordinates": [[1, 2], [NaN, 3]]}')
    assert 'feature 1 has NaN' in refusal(tmp_path / 'a.json')
    for name in ('b.shp', 'b.gpkg', 'b.kml'):
        (tmp_path / name).write_text('<OGRVRTDataSource/>')
        assert 'content is not' in refusal(tmp_path / name)
