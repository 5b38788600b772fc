"""From scenes to silent ships, through the command and its function."""

import csv
import json

import pyogrio.raw
import pytest
import shapely
from defusedxml import ElementTree
from PIL import Image
from rasterio import Affine
from rasterio.warp import transform
from sentinel1_product import write_product
from traffic import Swath

import mmorbit
from mmorbit.cli import main
from mmorbit.io.radiometry import Rule
from mmorbit.model_file.portable import ModelDescription, write_model
from mmorbit.model_file.preprocess import Preprocess

SHIPS = [(20, 20, 40, 26), (150, 100, 156, 110), (350, 250, 370, 256)]
NAME = '=<b>&]]>"Ø'


def world(x, y):
    return [part[0] for part in transform(32731, 4326, [500_000 + 10 * x], [5e6 - 10 * y])]


def table(path):
    with open(path, encoding='utf-8-sig', newline='') as file:
        return list(csv.DictReader(file))


def by_x(result, column='status'):
    return [row[column] for row in sorted(result.detections, key=lambda row: row['x'])]


@pytest.fixture
def predict(model, tmp_path):
    def run(*scenes, **options):
        run.notes = []
        return mmorbit.predict(
            model, scenes, out=tmp_path / 'out', warn=run.notes.append, **options
        )

    return run


@pytest.fixture
def ais(tmp_path):
    """By default, of the first ship and of one that is not in the image."""

    def write(places=((30, 23), (250, 50)), time='2024-06-30T05:31:00'):
        with (path := tmp_path / 'ais.csv').open('w', newline='') as file:
            rows = [
                (219000001 + n, time, *world(*one), 0, 0, NAME, 80, 190)
                for n, one in enumerate(places)
            ]
            head = ('mmsi', 'time', 'lon', 'lat', 'sog', 'cog', 'name', 'type', 'length')
            csv.writer(file).writerows([head, *rows])
        return path

    return write


@pytest.fixture
def scene(geotiff, sea):
    return geotiff(sea(SHIPS), 'pass_20240630T053000.tif')


def test_the_command_lists_silent_and_undetected_ships(
    model, network, scene, ais, tmp_path, capsys
):
    command = ['predict', str(model), str(scene), '--out', str(out := tmp_path / 'out')]
    assert main(command) == 0
    network.shapes.clear()
    assert main([*command, '--ais', str(ais()), '--format', 'gpkg', '--format', 'kml']) == 0
    assert not network.shapes and '2 silent, 1 broadcasting' in capsys.readouterr().out
    first, *others = sorted(table(out / 'detections.csv'), key=lambda row: float(row['x']))
    assert [first[key] for key in ('mmsi', 'name', 'type')] == ['219000001', f"'{NAME}", 'Tanker']
    assert float(first['distance']) < 5 and float(first['confidence']) > 0.99
    assert [(row['mmsi'], row['status'], row['zone']) for row in others] == [
        ('', 'silent', 'sea')
    ] * 2
    (missed,), (summary,) = table(out / 'undetected.csv'), table(out / 'scenes.csv')
    assert [float(missed[key]) for key in ('longitude', 'latitude')] == pytest.approx(
        world(250, 50)
    )
    assert [summary[key] for key in ('detections', 'silent', 'undetected')] == ['3', '2', '1']
    assert float(summary['searched_km2']) == pytest.approx(12, rel=0.01)
    assert shapely.from_wkt(summary['footprint']).bounds == pytest.approx(
        (*world(0, 300), *world(400, 0)), abs=1e-4
    )

    texts = [one.text for one in ElementTree.parse(out / 'detections.kml').iter()]
    assert '=\u2039b\u203a&]]\u203a"Ø' in texts
    for kind in ('gpkg', 'kml'):
        layers = {
            name: pyogrio.raw.read(out / f'detections.{kind}', name)
            for name in ('detections', 'scenes', 'undetected')
        }
        assert [len(layer[2]) for layer in layers.values()] == [3, 1, 1]
        meta, _, shapes, columns = layers['detections']
        told = dict(zip(meta['fields'], columns, strict=True))
        assert shapely.contains_xy(
            shapely.from_wkb(shapes), told['longitude'], told['latitude']
        ).all()
        assert set(told['mmsi']) == {'219000001', None}

    assert main(command) == 0
    assert (
        not (out / 'undetected.csv').exists()
        and b'219000001' not in (out / 'detections.kml').read_bytes()
    )


@pytest.mark.parametrize(
    ('options', 'cause'),
    [
        (dict(time='2024-07-01T05:31:00'), 'but the AIS runs from 2024-07-01T05:31:00Z'),
        (dict(places=[(30_000, 0)]), 'no ship near it'),
        (dict(places=[]), 'no reports'),
        (dict(places=[(-1000, 0)]), 'no detection that matches'),
    ],
)
def test_ais_that_does_not_cover_a_scene_calls_no_ship_silent(predict, scene, ais, options, cause):
    assert by_x(predict(scene, ais=ais(**options))) == ['unknown'] * 3
    assert any(cause in note for note in predict.notes)


def test_only_the_part_within_hearing_has_silent_ships(predict, geotiff, sea, ais):
    scene = geotiff(sea([*SHIPS[:2], (5900, 20, 5920, 26)], (128, 6000)), 'a_20240630T053000.tif')
    assert by_x(predict(scene, ais=ais())) == ['broadcasting', 'silent', 'unknown']


def test_a_scene_without_a_time_takes_the_options(predict, geotiff, sea, ais):
    scene = geotiff(sea(SHIPS))
    assert not predict(scene, ais=ais()).silent and 'Give --time' in predict.notes[0]
    assert len(predict(scene, ais=ais(), time='2024-06-30 07:30+02:00').silent) == 2
    with pytest.raises(mmorbit.MMOrbitError, match='--time is 2024-06-30'):
        predict(scene, time='2024-06-30')
    with pytest.raises(mmorbit.MMOrbitError, match=r'No file at typo\.csv'):
        predict(scene, ais='typo.csv')


def test_an_empty_sea_still_lists_its_undetected_ships(predict, geotiff, sea, ais):
    result = predict(geotiff(sea(), 'a_20240630T053000.tif'), ais=ais(), format=['gpkg', 'kml'])
    assert not result.detections and len(result.undetected) == 2


def test_what_stays_put_on_most_dates_is_fixed(predict, geotiff, sea):
    """The second ship's place is taken twice in four passes, and twice in one day is no return."""
    dates = {
        '0606T05': SHIPS[:2],
        '0618T05': SHIPS[:2],
        '0630T05': SHIPS[::2],
        '0630T17': SHIPS[::2],
        '0712T05': SHIPS[:1],
    }
    scenes = [geotiff(sea(ships), f'a_2024{date}3000.tif') for date, ships in dates.items()]
    result = predict(*scenes)
    assert by_x(result) == ['fixed'] * 5 + ['unknown'] * 4
    assert by_x(result, 'dates_seen') == [4] * 5 + [2, 2, 1, 1]


def test_a_date_that_did_not_search_a_place_does_not_count(predict, geotiff, sea):
    part = sea(SHIPS[:1])
    part[:, 200:] = 0
    images = [sea(SHIPS), sea(SHIPS), part, part]
    scenes = [geotiff(one, f'a_2024060{day}T053000.tif') for day, one in enumerate(images, 1)]
    assert by_x(predict(*scenes))[4:] == ['unknown'] * 2 + ['fixed'] * 2


@pytest.mark.parametrize('name', ['known.geojson', 'known.csv'])
def test_known_structures_are_not_silent_ships(predict, scene, ais, tmp_path, name):
    east, north = world(160, 110)
    point = {
        'geometry': {'type': 'Point', 'coordinates': (east, north)},
        'properties': {'Name': 'A1'},
    }
    content = json.dumps({'features': [point, {'type': 'Feature', 'geometry': None}]})
    (tmp_path / name).write_text(
        content if 'json' in name else f'\ufeffLat;Lon;NAME\r\n{north};{east};A1\r\n'
    )
    result = predict(scene, ais=ais(), structures=tmp_path / name)
    assert by_x(result) == ['broadcasting', 'fixed', 'silent']
    assert by_x(result, 'structure') == [None, 'A1', None]


def test_a_faint_copy_along_the_track_is_a_ghost(predict, sea, tmp_path):
    """At this range, the first sub-swath's ambiguity lies 5.08 km from its source."""
    source, ghosts = (100, 600, 110, 606), [(100, 92, 110, 98), (100, 1108, 110, 1114)]
    pixels = sea([source, *ghosts, (100, 300, 110, 306), (160, 92, 170, 98)], (1200, 256))
    pixels[600:606, 100:110] = 20_000
    rows = predict(write_product(tmp_path, Swath(), pixels)[0]).detections
    assert len(rows) == 5
    assert sorted((row['x'], row['y']) for row in rows if row['status'] == 'ghost') == [
        (105, 95),
        (105, 1111),
    ]


def test_land_is_neither_searched_nor_kept(predict, network, geotiff, sea, tmp_path):
    """Eastwards over the shore of the Namib, which lies about 8.7 km along."""
    xs = (300, 900, 1130, 2500)
    pixels = sea([(x, 60, x + 10, 66) for x in xs], (128, 3000))
    scene = geotiff(pixels, crs=32733, transform=Affine(10, 0, 436_000, 0, -10, 7_350_000))
    kept = predict(scene, keep_land=True)
    assert by_x(kept, 'zone') == ['sea', 'shore', 'land', 'land']
    offshore, ashore, *_ = by_x(kept, 'shore_distance')
    assert ashore < 0 and offshore - ashore == pytest.approx(6000, rel=0.03)
    windows = len(network.shapes)
    result = predict(scene)
    assert by_x(result, 'zone') == ['sea', 'shore'] and len(network.shapes) < 1.5 * windows
    (summary,) = result.scenes
    assert summary['dropped_on_land'] == 1
    assert summary['searched_km2'] + summary['land_km2'] == pytest.approx(38.4, rel=0.01)

    preprocess = Preprocess(Rule(), (128, 128), window=128, spacing=10)
    write_model(
        tmp_path / 'both.safetensors',
        ModelDescription(['ship', 'aircraft'], {}, preprocess, 0.3),
        {},
    )
    assert len(mmorbit.Detector(tmp_path / 'both.safetensors')(scene)) == 4


def test_a_scene_that_is_all_land_says_so(model, geotiff, sea):
    scene = geotiff(sea(SHIPS), crs=32632, transform=Affine(10, 0, 6e5, 0, -10, 2.65e6))
    with pytest.warns(UserWarning, match='is all land.*--keep-land'):
        assert not mmorbit.Detector(model)(scene)


def test_scenes_with_nothing_to_search_or_no_map_stop_no_other(
    predict, geotiff, sea, scene, ais, tmp_path
):
    Image.fromarray(sea(SHIPS)).save(picture := tmp_path / 'picture.png')
    blank = geotiff(0 * sea(), 'blank_20240630T053100.tif')
    earlier = geotiff(sea(), 'empty_20240618T053000.tif')
    (known := tmp_path / 'known.csv').write_text('lon,lat\n20,20')
    result = predict(
        blank, earlier, picture, scene, ais=ais(), structures=known, format=['gpkg', 'kml']
    )
    assert [(row['detections'], row['silent']) for row in result.scenes] == [
        (0, 0),
        (0, 0),
        (3, 0),
        (3, 2),
    ]
    assert any('picture.png is not georeferenced' in note for note in predict.notes)
    assert not predict(blank, earlier, ais=ais()).detections


def test_the_antimeridian_parts_nothing(predict, geotiff, sea, tmp_path):
    grid = Affine(1e-4, 0, 179.99, 0, -1e-4, 10)
    scenes = [
        geotiff(sea(SHIPS[n:]), f'a_2024060{n + 1}T053000.tif', crs=4326, transform=grid)
        for n in (0, 2)
    ]
    (ais := tmp_path / 'a.csv').write_text(
        'mmsi,time,lon,lat,sog\n5,2024-06-01 05:30,-179.9947,9.9895,0'
    )
    (known := tmp_path / 'known.csv').write_text('lon,lat\n179.993,9.9977')
    result = predict(*scenes, ais=ais, structures=known, format='gpkg')
    assert by_x(result) == ['fixed', 'broadcasting', 'fixed', 'fixed']
    shapes = shapely.from_wkb(pyogrio.raw.read(tmp_path / 'out/detections.gpkg', 'scenes')[2])
    assert shapely.area(shapes) == pytest.approx(0.04 * 0.03)
