import argparse
import json
from collections import Counter

import numpy as np
import pytest
from mmdet.registry import DATASETS, MODELS
from PIL import Image

from draw_curves import draw
from mmorbit.autoconfig.loading import load_config
from mmorbit.autoconfig.options import Options
from mmorbit.autoconfig.training import Wishes, prepare_training
from mmorbit.data.folder import LabelOptions
from mmorbit.data.index import DataSource
from mmorbit.errors import MMOrbitError
from reproduction import backbones, plans, presenting, running


def test_the_backbones_are_as_large_as_the_paper_says():
    rows = list(backbones.rows())
    assert [(row[1], row[3]) for row in rows] == [(13, '56.13'), (40, '26.20')]


@pytest.mark.parametrize('entry', plans.PLANS['figure8'].entries, ids=lambda entry: entry.config)
def test_an_ablation_has_what_its_title_says(entry):
    config = load_config(entry.config, {}, '.')
    steps = [step['type'] for step in config.train_dataloader.dataset.pipeline]
    assert ('saliency' in entry.title) == ('SaliencyAugment' in steps)
    assert ('moves' in entry.title) == ('RotateShiftMirror' in steps)
    assert ('ratios' in entry.title) == (6 in config.model.bbox_head.anchor_generator.ratios)
    assert ('VGG' in entry.title) == (config.model.backbone.type == 'SSDVGG')


@pytest.mark.parametrize('name', ['faster_rcnn', 'yolov3', 'ssd300_vgg', 'vgg_saliency'])
def test_a_baseline_has_a_loss_on_a_few_mstar_chips(name, mstar_tree):
    config = load_config(name, {'train_dataloader.dataset.per_class': 2}, '.')
    prepare_training(
        config, Options(config, {}), DataSource(mstar_tree, LabelOptions()), Wishes(), print
    )
    samples = list(DATASETS.build(config.train_dataloader.dataset))
    assert Counter(one['data_samples'].gt_instances.labels.item() for one in samples) == {
        0: 2,
        1: 2,
        2: 2,
    }
    model = MODELS.build(config.model).eval()
    model.neck.init_weights()  # SSD's L2Norm is built on uninitialized memory
    batch = model.data_preprocessor({key: [samples[0][key]] for key in samples[0]})
    assert model.parse_losses(model(**batch, mode='loss'))[0] > 0


def test_go_gives_a_few_images_of_each_class_by_its_draw():
    def names(**chosen):
        images = DATASETS.build(
            dict(type='GODataset', split='train', train_images=12, test_images=1, **chosen)
        )
        return {one['img_path']: one['instances'][0]['bbox_label'] for one in images}

    few = names(per_class=1)
    assert sorted(few.values()) == [0, 1, 2] and few.items() < names().items()
    assert few == names(per_class=1) != names(per_class=1, draw=1)


@pytest.mark.parametrize('has_logs', [True, False])
def test_curves_are_drawn_from_a_run_folder(tiny_run, tmp_path, has_logs):
    summary = json.loads((tiny_run / 'training.json').read_bytes())
    for row in summary['history']:
        del row['validation loss']
    (tmp_path / 'training.json').write_text(json.dumps(summary))
    draw([tiny_run if has_logs else tmp_path], tmp_path / 'curves.png')
    pixels = np.array(Image.open(tmp_path / 'curves.png').convert('RGB'))
    halves = np.hsplit((pixels == (31, 119, 180)).all(axis=2), 2)  # matplotlib's first colour
    assert all(half.sum() > 20 for half in halves)


def test_a_plan_goes_on_where_it_stopped(tiny_config, tmp_path):
    plan = plans.Plan((plans.Entry('Tiny', tiny_config, (90, None)),), timed=False)
    options = argparse.Namespace(mstar=None, seeds=2, work_dir=tmp_path, cfg_options=[])
    row = {'title': 'Tiny', 'data': 'GO', 'seed': 0, 'mAP': 50, 'classes': {'cylinder': 1}}
    kept = {'budget': {'minutes': None, 'options': []}, 'rows': [row]}
    (file := tmp_path / 'plan.json').write_text(json.dumps(kept))
    *_, rows = running.run_plan(plan, options, file)
    assert rows == json.loads(file.read_bytes())['rows'] and rows[0] == row
    assert [(one['seed'], one['steps']) for one in rows[1:]] == [(1, 6)]

    presenting.present(plan, rows, tmp_path / 'plan')
    table = (tmp_path / 'plan.md').read_text(encoding='utf-8')
    assert f'| Tiny | {(50 + rows[1]["mAP"]) / 2:.2f} ±' in table and '90.00 | not run' in table
    options.cfg_options = ['train_cfg.max_epochs=1']
    with pytest.raises(MMOrbitError, match='change --out'):
        next(running.run_plan(plan, options, file))


def test_two_processes_share_the_runs_out(tmp_path, monkeypatch):
    plan = plans.Plan((plans.Entry('Any', 'any', (90, None)),), timed=False)
    options = argparse.Namespace(mstar=None, seeds=3, work_dir=tmp_path, cfg_options=[])
    made = []

    def train_while_another_starts(plan, entry, data, seed, *others):
        made.append(seed)
        if len(made) == 1:
            list(running.run_plan(plan, options, tmp_path / 'plan.json'))
        return {'mAP': seed}

    monkeypatch.setattr(running, '_train_and_test', train_while_another_starts)
    *_, rows = running.run_plan(plan, options, tmp_path / 'plan.json')
    assert made == [0, 1, 2] and [row['mAP'] for row in rows] == [1, 2, 0]
