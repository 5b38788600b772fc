"""Our parts over mmdet's own configs, with nothing but `custom_imports`."""

import json
import math
from pathlib import Path

import pytest

from installing import run
from mmorbit.datasets import SpacecraftDataset

IMPORTS = "custom_imports = dict(imports=['mmorbit.plugins'])\n"
SMALL = """
train_dataloader = _base_.train_dataloader
train_dataloader.update(num_workers=0, persistent_workers=False)
train_dataloader.dataset.update(
    data_root={root!r}, ann_file={labels!r}, data_prefix=dict(img=''),
    metainfo=dict(classes={classes!r}),
)
train_dataloader.dataset.pipeline[2].update(scale=(300, 300), keep_ratio=False)
train_cfg = dict(_delete_=True, type='IterBasedTrainLoop', max_iters=1)
val_cfg = val_dataloader = val_evaluator = param_scheduler = None
default_hooks = dict(checkpoint=None)
randomness, work_dir = dict(seed=0), 'run'
"""
RETINANET = "_base_ = 'mmdet::retinanet/retinanet_r18_fpn_1x_coco.py'\n"
STOCK = RETINANET + 'model = dict(backbone=dict(init_cfg=None))\n'
DENSE = "model = dict(backbone=dict(init_cfg=None), neck=dict(type='DenseFPN'))\n"
CONFIGS = {
    'stock': STOCK,
    'imported': STOCK + IMPORTS,
    'retinanet': RETINANET + IMPORTS + DENSE,
    'cascade': "_base_ = 'mmdet::cascade_rcnn/cascade-rcnn_r50_fpn_1x_coco.py'\n"
    + IMPORTS
    + DENSE
    + 'model.update(train_cfg=dict(rpn_proposal=dict(max_per_img=20)))\n',
    'saliency': STOCK
    + IMPORTS
    + "_base_.train_dataloader.dataset.pipeline.insert(3, dict(type='SaliencyAugment', prob=1))\n",
    'ssd': """
_base_ = [
    'mmdet::_base_/models/ssd300.py',
    'mmdet::_base_/datasets/coco_detection.py',
    'mmdet::_base_/schedules/schedule_1x.py',
    'mmdet::_base_/default_runtime.py',
]
model = dict(
    backbone=dict(_delete_=True, type='SSDResNet', out_indices=(1, 2)),
    neck=dict(in_channels=(512, 512), out_channels=(512, 512, 512, 256, 256, 256)),
    bbox_head=dict(
        in_channels=(512, 512, 512, 256, 256, 256),
        anchor_generator=dict(_delete_=True, type='AspectRatioAnchorGenerator', input_size=300),
    ),
)
"""
    + IMPORTS,
}


@pytest.fixture(scope='module')
def steps(python, tmp_path_factory):
    """The stock config goes first, before anything has imported mmorbit's plugins."""
    folder = tmp_path_factory.mktemp('project')
    renders = SpacecraftDataset(split='train', spacecraft=4, views=4, size=96)
    small = SMALL.format(
        root=renders.data_prefix['img'],
        labels=renders.ann_file,
        classes=renders.metainfo['classes'],
    )
    for name, text in CONFIGS.items():
        (folder / f'{name}.py').write_text(text + small, encoding='utf-8')
    script = Path(__file__).with_name('someones_project.py')
    run(python, script, *(f'{name}.py' for name in CONFIGS), cwd=folder)
    return {name: json.loads((folder / f'{name}.py.json').read_bytes()) for name in CONFIGS}


def test_importing_us_changes_nothing(steps):
    assert steps['imported'] == steps['stock']


@pytest.mark.parametrize(
    ('name', 'part'), [('retinanet', 'dense'), ('cascade', 'dense'), ('ssd', 'backbone.layer3')]
)
def test_our_part_takes_a_step(steps, name, part):
    assert 0 < steps[name]['losses']['train/loss'] < math.inf
    assert any(part in weight for weight in steps[name]['moved'])


def test_saliency_changes_what_a_stock_pipeline_shows(steps):
    ours, stock = (steps[name]['losses']['train/loss'] for name in ('saliency', 'stock'))
    assert math.isfinite(ours) and ours != stock
