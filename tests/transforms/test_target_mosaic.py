import json
import shutil

import numpy as np
import pytest
import shapely
from PIL import Image
from scipy import ndimage

from mmorbit.datasets import FolderDataset
from mmorbit.datasets.sampler import Draw
from mmorbit.errors import MMOrbitError
from mmorbit.ops.hard_negatives import find_hard_negatives
from mmorbit.structures import Instances
from mmorbit.synthetic.sensors import as_another_sensor
from mmorbit.synthetic.terrain import terrain
from mmorbit.transforms import originals, target_mosaic

BRIGHTNESS = dict(dim=80, bright=250)  # on water of 10; their logarithmic greys are 115 and 171


@pytest.fixture(scope='module')
def folder(tmp_path_factory):
    """Each image has one ship with a shadow above it, but for one that is empty."""
    folder, rng = tmp_path_factory.mktemp('ships'), np.random.default_rng(0)
    for number in range(12):
        pixels, (x, y) = np.full((300, 400), 10, np.uint8), rng.integers(100, 180, 2).tolist()
        label = list(BRIGHTNESS)[number % 2]
        pixels[y : y + 12, x : x + 30], pixels[y - 8 : y, x : x + 30] = BRIGHTNESS[label], 2
        Image.fromarray(pixels).save(folder / f'{number}.png')
        corners = [[x, y], [x + 30, y], [x + 30, y + 12], [x, y + 12]]
        shapes = [dict(label=label, shape_type='polygon', points=corners)]
        labels = dict(imagePath=f'{number}.png', shapes=shapes)
        (folder / f'{number}.json').write_text(json.dumps(labels))
    Image.fromarray(np.full((300, 400), 10, np.uint8)).save(folder / 'empty.png')
    return folder


@pytest.fixture
def same_sensor(monkeypatch):
    monkeypatch.setattr(target_mosaic, 'as_another_sensor', lambda amplitudes: amplitudes)


def mosaics(folder, window=None, logarithmic=True, **arguments):
    pipeline = [
        dict(type='LoadImageFromFile'),
        dict(type='Radiometry', logarithmic=logarithmic),
        dict(type='LoadAnnotations', with_mask=True, poly2mask=False),
        dict(type='TargetMosaic', side=256, **arguments),
    ]
    classes = dict(classes=tuple(BRIGHTNESS))
    dataset = FolderDataset('all', window, pipeline, data_root=str(folder), metainfo=classes)

    def mosaic(seed, progress=0):
        draw = Draw(seed % len(dataset))
        draw.seed, draw.progress = (0, seed), progress
        sample = dataset[draw]
        return sample['img'], sample['gt_bboxes'].numpy(), sample['gt_bboxes_labels']

    return mosaic


@pytest.mark.parametrize('scale', [0.8, 1, 2])
@pytest.mark.parametrize('window', [None, 200])
def test_boxes_and_classes_follow_the_pixels(folder, same_sensor, scale, window):
    mosaic = mosaics(folder, window, scale=scale, zoom=(1, 1), terrain_prob=0, hard_negative_prob=0)
    misses, areas = [], []
    for grey, boxes, labels in map(mosaic, range(8)):
        unlabelled = grey > 90
        for box, label in zip(boxes, labels, strict=True):
            x1, y1, x2, y2 = np.rint(box).astype(int)
            unlabelled[max(y1 - 1, 0) : y2 + 1, max(x1 - 1, 0) : x2 + 1] = False
            rows, columns = np.nonzero(grey[y1:y2, x1:x2] > 75)
            misses.append(
                [columns.min(), rows.min(), x2 - x1 - columns.max(), y2 - y1 - rows.max()]
            )
            areas.append(len(rows))
            assert grey[y1:y2, x1:x2].max() == (115, 171)[label]
        assert unlabelled.sum() < 120 * scale**2  # slivers of cut ships
    assert len(areas) > 24 and np.max(misses) <= 3
    assert np.median(areas) == pytest.approx(360 * scale**2, rel=0.12)


def test_late_in_a_run_ships_keep_their_heading_size_and_brightness(folder):
    mosaic = mosaics(folder, zoom=(0.5, 2), aug_prob=(1, 0), terrain_prob=0, hard_negative_prob=0)

    def as_they_are(progress):
        for grey, boxes, _ in (mosaic(seed, progress) for seed in range(6)):
            for x1, y1, x2, y2 in np.rint(boxes).astype(int):
                yield 23 < x2 - x1 < 39 and y2 - y1 < 17 and grey[y1:y2, x1:x2].max() in (115, 171)

    assert np.mean(list(as_they_are(0.3))) < 0.1 and np.mean(list(as_they_are(0.9))) > 0.9


def test_rough_tiles_are_brighter_and_keep_their_labels(folder, same_sensor):
    calm, rough = (mosaics(folder, terrain_prob=0, rough_prob=prob)(0) for prob in (0, 1))
    assert np.median(calm[0]) == 36 and np.median(rough[0]) > 47 and len(rough[1])


def test_tiles_cover_the_square(folder, same_sensor):
    mosaic = mosaics(folder, zoom=(2, 2), turn_prob=0)
    assert all(np.mean(mosaic(seed)[0] > 0) > 0.99 for seed in range(8))


def test_shadows_stay_on_their_side(folder, same_sensor):
    mosaic = mosaics(folder, shadows='top', context=(60, 61), terrain_prob=0, hard_negative_prob=0)
    offsets = []
    for grey, boxes, _ in map(mosaic, range(4)):
        for x, y in ((boxes[:, :2] + boxes[:, 2:]) // 2).clip(10, 245).astype(int):
            offsets.append(int(grey[y + 10, x]) - int(grey[y - 10, x]))
    assert np.mean(np.array(offsets) > 10) > 0.7


def test_a_tile_keeps_its_targets_shadow(folder, same_sensor):
    def shadow_for_a_target(shadows):
        steady = dict(zoom=(1, 1), aug_prob=(0, 0), terrain_prob=0, hard_negative_prob=0)
        squares = list(map(mosaics(folder, shadows=shadows, context=(24, 25), **steady), range(6)))
        dark = sum(((grey > 0) & (grey < 23)).sum() for grey, _, _ in squares)
        return dark / sum(len(boxes) for _, boxes, _ in squares) / (8 * 30)

    assert shadow_for_a_target('top') > 0.93 > shadow_for_a_target(None)


def test_shadows_fall_every_way_to_the_end_of_a_run(folder, same_sensor):
    mosaic = mosaics(folder, shadows='any', context=(60, 61), terrain_prob=0, hard_negative_prob=0)
    angles = []
    for seed in range(16):
        grey, boxes, _ = mosaic(seed, progress=1)
        shadows = np.flip(np.argwhere((grey > 0) & (grey < np.median(grey) - 10)), -1)
        for centre in (boxes[:, :2] + boxes[:, 2:]) / 2:
            if len(near := shadows[np.linalg.norm(shadows - centre, axis=1) < 20]):
                angles.append(np.angle((near.mean(axis=0) - centre) @ (1, 1j)))
    eighths = np.bincount(np.rint(np.array(angles) / (np.pi / 4)).astype(int) % 8, minlength=8)
    assert eighths.min() > 0 and eighths.max() < 0.3 * len(angles)


def test_the_labels_offset_does_not_turn(folder, same_sensor):
    """These labels lie true, so the boxes that come out are off by the offset less its turn."""
    mosaic = mosaics(folder, label_offset=(4, 0), zoom=(1, 1), terrain_prob=0, hard_negative_prob=0)
    offsets = []
    for grey, boxes, _ in map(mosaic, range(16)):
        patches, count = ndimage.label(grey > 90)
        echoes = np.flip(ndimage.center_of_mass(patches, patches, range(1, count + 1)), -1) + 0.5
        for centre in (boxes[:, :2] + boxes[:, 2:]) / 2:
            offsets.append(min(centre - echoes, key=np.linalg.norm))
    assert np.median(np.linalg.norm(np.subtract(offsets, (4, 0)), axis=1)) == pytest.approx(4, 0.05)
    assert np.mean(offsets, axis=0) == pytest.approx((4, 0), abs=1.2)


@pytest.mark.parametrize('window', [None, 200])
def test_a_draw_is_the_same_whatever_came_before(folder, window, monkeypatch):
    used = mosaics(folder, window)
    expected = [used(seed) for seed in range(6)][-1]
    monkeypatch.setattr(originals, 'MAX_BYTES', 0)
    assert all(map(np.array_equal, mosaics(folder, window)(5), expected, strict=True))


def test_linear_input_is_refused(folder):
    with pytest.raises(MMOrbitError, match='logarithmic=True'):
        mosaics(folder, logarithmic=False)(0)


def test_the_first_hard_negative_is_the_brightest_spot_without_a_label():
    grey = np.full((120, 200), 36, np.uint8)
    grey[20:32, 20:60], grey[80:88, 140:148], grey[80:88, 60:68] = 250, 150, 90
    hard_negatives = find_hard_negatives(grey, np.array([[20, 20, 60, 32]]))
    assert hard_negatives[0, :2] == pytest.approx((144, 84), abs=4)
    assert len(find_hard_negatives(np.zeros((1, 1), np.uint8), np.array([[0, 0, 1, 1]]))) == 1


@pytest.mark.parametrize('seed', range(20))
def test_land_from_another_sensor_is_finite_and_no_data_stays_so(seed):
    np.random.seed(seed)
    land = terrain(*(shape := tuple(np.random.randint(48, 200, 2).tolist())))
    assert land.shape == shape and 0.8 < np.median(land) < 3.5
    land[:4] = 0
    seen = as_another_sensor(land)
    assert np.isfinite(seen).all() and not seen[:4].any() and seen[4:].min() > 0


def test_a_harbour_takes_a_mosaics_place_and_its_land_from_the_negatives(
    folder, monkeypatch, tmp_path
):
    shutil.copytree(folder, folder := tmp_path / 'set')
    (folder / 'empty.json').write_text(json.dumps(dict(imagePath='empty.png', shapes=[])))
    lands, simulate = [], target_mosaic.harbour
    monkeypatch.setattr(
        target_mosaic, 'harbour', lambda side, land: lands.append(land) or simulate(side, land)
    )
    mosaic = mosaics(folder, harbour_prob=1)
    samples = [mosaic(seed) for seed in range(12)]
    assert all(np.array_equal(mosaic(seed)[0], samples[seed][0]) for seed in (0, 1))
    assert set(np.concatenate([labels for *_, labels in samples])) == {0}
    real = [land for land in lands if land is not None]
    assert 0 < len(real) < len(lands) and all(land.max() < 1.1 for land in real)


def test_rotated_tiles_favour_targets_with_bright_surroundings():
    grey, boxes = (
        np.full((100, 200), 36, np.uint8),
        np.array([(20, 40, 50, 50), (140, 40, 170, 50)]),
    )
    grey[40:50, 20:50] = grey[40:, 120:] = 150
    ships = Instances(boxes, np.zeros(2, int), outlines=shapely.box(*boxes.T))
    original = originals.Original(grey, ships, np.zeros((0, 3)))
    assert original.crowding == pytest.approx([0, 0.58], abs=0.01)
    np.random.seed(0)
    mosaic = target_mosaic.TargetMosaic(rotated=True, zoom=(1, 1), aug_prob=(0, 0))
    pieces = [mosaic._on_crowded_target([original]) for _ in range(200)]
    assert np.mean([abs(one.focus[0, 0]) > 100 for one in pieces]) == pytest.approx(0.87, abs=0.07)
