"""Rotated boxes from the labels to the results."""

import csv
import json
from pathlib import Path

import cv2
import numpy as np
import pytest
from mmdet.registry import DATASETS
from mmengine.config import Config
from mmengine.registry import DefaultScope
from PIL import Image

import mmorbit
from mmorbit.cli import main
from mmorbit.compat.checkpoints import read_checkpoint
from mmorbit.data.folder import LabelOptions
from mmorbit.data.index import index_folder
from mmorbit.engine.trained import open_trained
from mmorbit.errors import MMOrbitError
from mmorbit.ops.rotated import corners_of_target, polygon_ious

LENGTH, WIDTH = 36, 9


def moorings(seed, width=128):
    """Pairs of hulls side by side, whose upright boxes overlap, and their corners."""
    rng, ships = np.random.default_rng(seed), []
    for x in range(32, width, 64):
        for y in (32, 96):
            angle = rng.uniform(0, np.pi)
            for side in (-6.5, 6.5):
                centre = (x - side * np.sin(angle), y + side * np.cos(angle))
                ships.append(cv2.boxPoints((centre, (LENGTH, WIDTH), np.degrees(angle))))
    hulls = np.zeros((128, width), np.uint8)
    for ship in ships:
        cv2.fillConvexPoly(hulls, np.rint(16 * (ship - 0.5)).astype(int), 1, shift=4)
    return (rng.rayleigh(12, hulls.shape) + 170 * hulls).clip(1, 255).astype(np.uint8), ships


@pytest.fixture(scope='module')
def data(tmp_path_factory):
    folder = tmp_path_factory.mktemp('moorings')
    for seed, split in enumerate(['train'] * 12 + ['val'] * 3):
        pixels, ships = moorings(seed)
        (folder / split).mkdir(exist_ok=True)
        Image.fromarray(pixels).save(folder / split / f'{seed}.png')
        lines = (' '.join(map(str, ship.ravel())) + ' ship 0\n' for ship in ships)
        (folder / split / f'{seed}.txt').write_text(''.join(lines))
    return folder


@pytest.fixture(scope='module')
def run(root, data, tmp_path_factory):
    recipe, folder = root / 'tests/tiny_sar_fast_config.py', tmp_path_factory.mktemp('run')
    options = ['--rotated', '--data', data, '--work-dir', folder, '--cfg-options']
    options += ['train_dataloader.sampler.samples=36', 'TargetMosaic.context=16,32']
    assert main(['train', str(recipe), *map(str, options)]) == 0
    return folder


def test_the_score_is_of_rotated_boxes(run):
    scores = mmorbit.test(run).scores
    assert scores['rotated_AP50'] > 90 and 30 < scores['rotated_AP'] != scores['AP']
    with pytest.raises(mmorbit.MMOrbitError, match='--tta'):
        mmorbit.test(run, tta=True)


def test_neighbours_stay_apart_across_seams_and_in_an_export(run, data, tmp_path):
    pixels, ships = moorings(99, width=1920)
    by_torch = mmorbit.Detector(run)(pixels)
    exported = mmorbit.export(run, data=data, out=tmp_path / 'model.onnx')
    for found in (by_torch, mmorbit.Detector(exported.path)(pixels)):
        ious = polygon_ious([one.corners for one in found], ships)
        assert (ious > 0.5).sum(axis=0).max() == 1 and (ious.max(axis=0) > 0.5).mean() > 0.9
    assert mmorbit.Detector(exported.path, score_thr=1)(pixels) == []


@pytest.mark.parametrize('label_format', ['dota', 'yolo', 'coco', 'labelme'])
def test_the_files_hold_the_corners(run, geotiff, tmp_path, label_format):
    from rasterio import Affine

    pixels, _ = moorings(98, width=192)
    scene = geotiff(pixels, crs=32731, transform=Affine(5, 0, 500_000, 0, -5, 5e6))
    out = tmp_path / 'out'
    assert main(['predict', str(run), str(scene), '--out', str(out), '--format', label_format]) == 0
    corners = np.array(
        [one['corners'] for one in json.loads((out / 'detections.json').read_bytes())]
    )
    (image,) = index_folder(out / 'dataset', LabelOptions()).split('all')
    assert {target.label for target in image.targets} == {'ship'}
    assert polygon_ious([*map(corners_of_target, image.targets)], corners).diagonal().min() > 0.99
    rows = list(csv.DictReader((out / 'detections.csv').read_text('utf-8-sig').splitlines()))
    for row, ring in zip(rows, corners.reshape(-1, 4, 2), strict=True):
        across, along = sorted(np.diff(ring[:3], axis=0), key=np.linalg.norm)
        assert float(row['length']) == pytest.approx(5 * np.linalg.norm(along), rel=0.01)
        assert float(row['width']) == pytest.approx(5 * np.linalg.norm(across), rel=0.01)
        turn = float(row['axis']) - np.degrees(np.arctan2(along[0], -along[1]))
        assert abs((turn + 90) % 180 - 90) < 0.3


def test_labels_with_no_angles_are_refused_or_make_a_start_upright(
    tiny_config, root, run, tmp_path, error_line
):
    assert 'CentreHead' in error_line('train', tiny_config, '--rotated', '--work-dir', tmp_path)
    for seed in range(4):
        Image.fromarray(moorings(seed)[0]).save(tmp_path / f'{seed}.png')
        (tmp_path / f'{seed}.txt').write_text('0 0.3 0.3 0.2 0.2')
    line = error_line(
        'train', 'sar_fast', '--rotated', '--data', tmp_path, '--work-dir', tmp_path / 'r'
    )
    assert 'upright boxes only' in line
    (tmp_path / 'classes.txt').write_text('ship')
    tested = mmorbit.test(run, data=tmp_path, split='all', work_dir=run / 'upright')
    assert 'AP' in tested.scores and 'rotated_AP' not in tested.scores
    recipe = root / 'tests/tiny_sar_fast_config.py'
    tuned = mmorbit.train(recipe, data=tmp_path, start=run, epochs=1, work_dir=tmp_path / 'r')
    assert mmorbit.Detector(tuned).description.network['bbox_head']['type'] == 'CentreHead'


def test_a_refinement_pass_is_added_to_a_start_and_exported(root, run, data, tmp_path):
    options = {'train_dataloader.sampler.samples': 15, 'TargetMosaic.context': (16, 32)}
    recipe = root / 'tests/tiny_refining_config.py'
    tuned = mmorbit.train(recipe, data=data, start=run, work_dir=tmp_path, cfg_options=options)
    assert 'refiner' in mmorbit.Detector(tuned).description.network['bbox_head']
    pixels, ships = moorings(97, width=640)
    for model in (tuned.model, mmorbit.export(tuned, data=data, out=tmp_path / 'out.onnx').path):
        detector = mmorbit.Detector(model)
        ious = polygon_ious([one.corners for one in detector(pixels)], ships)
        assert (ious > 0.5).sum(axis=0).max() == 1 and (ious.max(axis=0) > 0.5).mean() > 0.9
        assert detector(np.full((64, 64), 12, np.uint8)) == []


def test_a_starts_refiner_learns_slowly_under_a_recipe_that_has_none(root, data, tmp_path):
    recipe = root / 'tests/tiny_sar_fast_config.py'
    options = {'train_dataloader.sampler.samples': 3}
    mmorbit.train(
        recipe, data=data, start='sar-ships-large', work_dir=tmp_path, epochs=1, cfg_options=options
    )
    state = read_checkpoint(tmp_path / 'last.pth')['optimizer']
    rates = [group['lr'] for group in state['param_groups']]
    assert min(rates) == pytest.approx(max(rates) / 10)


def test_only_the_named_part_learns_also_after_a_resume(data, tmp_path):
    def trained(part, **more):
        options = {'train_dataloader.sampler.samples': 4, 'FineTuneHook.only': part}
        options['FineTuneHook.freeze_statistics'] = False  # few targets would set it
        settings = dict(data=data, start='sar-ships-large', work_dir=tmp_path, cfg_options=options)
        mmorbit.train('sar_ships_large', **settings, **more)
        return read_checkpoint(tmp_path / 'last.pth')['state_dict']

    with pytest.raises(MMOrbitError, match=r'only is refiner, and the model has no such part'):
        trained('refiner', epochs=1)
    start = open_trained(Path('sar-ships-large')).weights
    for more in (dict(epochs=1), dict(epochs=2, resume=True)):
        after = trained('bbox_head.refiner', **more)
        moved = {name for name in after if not after[name].equal(start[name].to(after[name]))}
        assert moved and all(name.startswith('bbox_head.refiner.') for name in moved)
        assert any(name.endswith('running_mean') for name in moved)


def test_replayed_squares_keep_their_labels_on_their_ships(data, capsys):
    assert not main(['config', 'sar_ships_gpu', '--data', str(data)])
    dataset = Config.fromstring(capsys.readouterr().out, '.py').train_dataloader.dataset
    dataset.pipeline[3].update(harbour_prob=0, aug_prob=(0, 0), rough_prob=0, terrain_prob=0)
    np.random.seed(0)
    with DefaultScope.overwrite_default_scope('mmdet'):
        dataset = DATASETS.build(dataset)
    *_, sample = (dataset[number] for number in range(6))
    grey, ships = sample['inputs'][0].numpy(), sample['data_samples'].gt_instances
    labelled = ships.masks.to_ndarray().any(axis=0)
    bright = grey > (grey[labelled].mean() + grey[~labelled].mean()) / 2
    assert grey.shape == (896, 896) and bright[labelled].mean() > 0.9
    assert all(part.any() for half in np.vsplit(labelled, 2) for part in np.hsplit(half, 2))
