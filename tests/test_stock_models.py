"""The table in docs/mmdet.md: mmdet's detectors, made tiny, through all four commands."""

import re

import numpy as np
import pytest
import torch

import mmorbit
from label_writers import coco, random_set
from mmorbit.autoconfig import network
from mmorbit.engine.trained import open_trained


def widths(width, *places):
    return {f'model.{place}': width for place in places}


NARROW = {'ResNet.depth': 18, 'ResNet.base_channels': 8, 'model.neck.in_channels': [8, 16, 32, 64]}
DENSE = NARROW | {'model.bbox_head.stacked_convs': 1}
DENSE |= widths(32, 'neck.out_channels', 'bbox_head.in_channels', 'bbox_head.feat_channels')
RCNN = NARROW | widths(16, 'neck.out_channels', 'rpn_head.in_channels', 'rpn_head.feat_channels')
RCNN |= {
    'SingleRoIExtractor.out_channels': 16,
    'Shared2FCBBoxHead.in_channels': 16,
    'Shared2FCBBoxHead.fc_out_channels': 16,
    'model.train_cfg.rpn_proposal.max_per_img': 20,
    'model.test_cfg.rpn.max_per_img': 20,
}
CSP = {'model.backbone.widen_factor': 0.0625, 'model.neck.in_channels': [16, 32, 64]}
CSP |= widths(16, 'neck.out_channels', 'bbox_head.in_channels', 'bbox_head.feat_channels')
# Slow batch norm would leave maps so flat, after two steps, that all scores tie.
MODELS = {
    'RTMDet': (
        'rtmdet/rtmdet_tiny_8xb32-300e_coco.py',
        CSP | {'RTMDetSepBNHead.exp_on_reg': True, 'SyncBN.momentum': 0.9},
    ),
    'YOLOX': ('yolox/yolox_tiny_8xb8-300e_coco.py', CSP | {'SGD.lr': 1e-6, 'BN.momentum': 0.9}),
    'FCOS': ('fcos/fcos_r50-caffe_fpn_gn-head_1x_coco.py', DENSE),
    'GFL': ('gfl/gfl_r50_fpn_1x_coco.py', DENSE),
    'RetinaNet': ('retinanet/retinanet_r18_fpn_1x_coco.py', DENSE),
    'Faster R-CNN': ('faster_rcnn/faster-rcnn_r50_fpn_1x_coco.py', RCNN),
    'Cascade R-CNN': ('cascade_rcnn/cascade-rcnn_r50_fpn_1x_coco.py', RCNN),
    'Mask R-CNN': (
        'mask_rcnn/mask-rcnn_r50_fpn_1x_coco.py',
        RCNN | {'FCNMaskHead.in_channels': 16, 'FCNMaskHead.conv_out_channels': 8},
    ),
    'DETR': (
        'detr/detr_r18_8xb2-500e_coco.py',
        NARROW
        | {
            'model.neck.in_channels': [64],
            'model.num_queries': 10,
            'model.test_cfg.max_per_img': 10,
        }
        | widths(1, 'encoder.num_layers', 'decoder.num_layers'),
    ),
}


@pytest.fixture(autouse=True)
def offline_and_in_float32(monkeypatch):
    def unreachable(*arguments):
        raise OSError

    monkeypatch.setattr(network.CheckpointLoader, 'load_checkpoint', unreachable)
    monkeypatch.setattr('mmorbit.detector._has_gpu', lambda: False)
    monkeypatch.setenv('MMORBIT_FLOAT32', '1')


@pytest.fixture(scope='module')
def data(tmp_path_factory):
    root = tmp_path_factory.mktemp('stock')
    coco(root / 'data', random_set(root / 'originals', 0, count=12))
    return root / 'data'


def train(name, data, folder, **more):
    config, small = MODELS[name]
    given = dict(data=data, work_dir=folder, epochs=2, cfg_options=small) | more
    return mmorbit.train(f'mmdet::{config}', **given)


def test_the_docs_list_these_models(root):
    text = (root / 'docs/mmdet.md').read_text(encoding='utf-8')
    listed = re.findall(r'^\| (.+) \| `mmdet::(.+)` (?:\| Yes ){4}\|$', text, re.MULTILINE)
    assert dict(listed) == {name: config for name, (config, _) in MODELS.items()}


@pytest.mark.parametrize('name', MODELS)
def test_it_trains_tests_predicts_and_exports(name, data, tmp_path, capsys):
    run = train(name, data, tmp_path)
    assert 'the backbone starts from random weights' in capsys.readouterr().out or name == 'YOLOX'
    assert run.steps and 0 <= mmorbit.test(run).scores['AP50'] <= 100
    image = next(data.rglob('*.png'))
    by_torch = mmorbit.Detector(run, score_thr=2e-5)(image)
    by_graph = mmorbit.Detector(mmorbit.export(run).path, score_thr=2e-5)(image)
    assert by_graph[0].score == pytest.approx(by_torch[0].score, rel=0.05)


def test_yolox_keeps_its_augmentation_and_saves_its_average(data, tmp_path):
    lagging = {'EMAHook.gamma': 1, 'train_dataloader.batch_size': 2}
    run = train('YOLOX', data, tmp_path, cfg_options=CSP | lagging)
    assert all(step in (tmp_path / 'run_config.py').read_text() for step in ('Mosaic', 'MixUp'))
    best, saved = torch.load(tmp_path / 'best.pth'), open_trained(run.model).weights
    torch.testing.assert_close(saved, dict(best['state_dict']))
    raw = best['ema_state_dict']['module.bbox_head.multi_level_conv_obj.0.bias']
    assert not torch.equal(saved['bbox_head.multi_level_conv_obj.0.bias'], raw)


@pytest.mark.parametrize(
    ('name', 'backbone'),
    [('RetinaNet', 'test_convnext'), ('RTMDet', 'test_vit'), ('Faster R-CNN', 'test_efficientnet')],
)
def test_a_timm_backbone_serves(name, backbone, data, tmp_path, monkeypatch):
    monkeypatch.delenv('MMORBIT_FLOAT32')
    replaced = (
        'ResNet',
        'model.backbone',
        *(['model.neck.in_channels'] if name != 'RTMDet' else []),
    )
    small = {key: value for key, value in MODELS[name][1].items() if not key.startswith(replaced)}
    small |= {'model.backbone.init_cfg': None}
    small |= {} if name != 'RTMDet' else {'TimmBackbone.out_channels': [16, 32, 64]}
    run = train(name, data, tmp_path, backbone=backbone, amp=True, cfg_options=small)
    image = np.random.default_rng(0).integers(0, 255, (70, 90), np.uint8)
    assert open_trained(run.model).description.network['backbone']['model_name'] == backbone
    assert 'AP' in run.scores and mmorbit.Detector(run, score_thr=2e-5)(image)


@pytest.mark.parametrize(
    ('config', 'op'),
    [
        ('dcn/faster-rcnn_r50-dconv-c3-c5_fpn_1x_coco.py', 'DeformConv'),
        ('faster_rcnn/faster-rcnn_r50_fpn_soft-nms_1x_coco.py', 'soft_nms'),
    ],
)
def test_a_missing_op_is_named_before_the_data_is_read(config, op, tmp_path):
    with pytest.raises(mmorbit.MMOrbitError, match=f"needs mmcv's compiled {op}"):
        mmorbit.train(f'mmdet::{config}', data=tmp_path / 'nowhere', work_dir=tmp_path)


def test_a_model_with_no_export_is_told_so_first(tmp_path, capsys):
    with pytest.raises(mmorbit.MMOrbitError, match='nowhere'):
        config = 'mmdet::centernet/centernet_r18_8xb16-crop512-140e_coco.py'
        no_start = {'model.backbone.init_cfg': None}
        mmorbit.train(config, data=tmp_path / 'nowhere', work_dir=tmp_path, cfg_options=no_start)
    assert 'cannot be exported' in capsys.readouterr().out
