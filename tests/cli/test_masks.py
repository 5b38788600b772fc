import json
import pickle

import numpy as np
import pytest
import torch
from mmdet.apis import DetInferencer
from mmdet.registry import DATASETS, MODELS
from mmengine import Config
from mmengine.logging import HistoryBuffer
from PIL import Image
from safetensors.torch import load_file

from label_writers import coco, random_set
from mmorbit.autoconfig.loading import load_config
from mmorbit.autoconfig.options import Options
from mmorbit.autoconfig.training import Wishes, prepare_training
from mmorbit.cli import main
from mmorbit.data.folder import LabelOptions
from mmorbit.data.index import DataSource
from mmorbit.model_file.portable import read_description


def run(*arguments):
    assert main([str(argument) for argument in arguments]) == 0


@pytest.fixture(scope='module', params=['rsd', 'rsd_fast'])
def config(root, request):
    return root / f'tests/tiny_{request.param}_config.py'


@pytest.fixture(scope='module')
def trained(config, tmp_path_factory):
    run('train', config, '--work-dir', folder := tmp_path_factory.mktemp('rsd'))
    return folder


def test_the_baseline_differs_only_in_the_neck():
    ours, stock = (
        load_config(name, {}, '.') for name in ('rsd_spacecraft', 'mask_rcnn_spacecraft')
    )
    assert (ours.model.neck.pop('type'), stock.model.neck.pop('type')) == ('DenseFPN', 'FPN')
    assert ours.to_dict() == stock.to_dict()


def test_both_forms_of_a_model_give_the_same_masks_and_threshold(config, trained, tmp_path):
    results = []
    for name in ('model.safetensors', 'best.pth'):
        run('test', config, trained / name, '--work-dir', tmp_path, '--out', tmp_path / 'out.pkl')
        dumped = pickle.loads((tmp_path / 'out.pkl').read_bytes())
        metrics = json.loads((tmp_path / 'metrics.json').read_bytes())
        results.append(([image['pred_instances']['masks'] for image in dumped], metrics))
    assert results[0] == results[1] and results[0][0][0]
    assert metrics.keys() >= {'F1', 'precision', 'recall', 'confusion', 'mask_AP', 'AP'}
    assert metrics['threshold'] == read_description(trained / 'model.safetensors').threshold


def test_detinferencer_outlines(trained, tmp_path):
    inferencer = DetInferencer(str(trained / 'run_config.py'), str(trained / 'best.pth'))
    render = DATASETS.build(
        inferencer.cfg.test_dataloader.dataset | {'split': 'train'}
    ).get_data_info(0)
    Image.open(render['img_path']).resize((70, 50)).save(tmp_path / 'picture.png')
    (found,) = inferencer(str(tmp_path / 'picture.png'))['predictions']
    assert found['masks'][0]['size'] == [50, 70]


def test_a_users_outlines_train_it(config, tmp_path):
    coco(tmp_path / 'data', random_set(tmp_path / 'originals', 0, count=20))
    for command in ('train', 'test'):
        run(command, config, '--data', tmp_path / 'data', '--work-dir', tmp_path / 'run')
    assert 'mask_AP' in json.loads((tmp_path / 'run/metrics.json').read_bytes())


def test_a_model_that_finds_nothing_scores_zero(root, tmp_path):
    idle = ('--work-dir', tmp_path, '--cfg-options', 'model.test_cfg.score_thr=1')
    for command in ('train', 'test'):
        run(command, root / 'tests/tiny_rsd_fast_config.py', *idle, 'train_cfg.max_epochs=1')
    metrics = json.loads((tmp_path / 'metrics.json').read_bytes())
    assert metrics['F1'] == metrics['mask_AP'] == 0


def test_boxes_are_kept_inside_an_oblong_picture(config, tmp_path):
    coco(tmp_path / 'data', random_set(tmp_path / 'originals', 0, count=20))
    recipe = load_config(str(config), {}, tmp_path)
    prepare_training(
        recipe, Options(recipe, {}), DataSource(tmp_path / 'data', LabelOptions()), Wishes(), print
    )
    for sample in DATASETS.build(recipe.test_dataloader.dataset):
        meta = sample['data_samples']
        scaled = np.multiply(meta.ori_shape, meta.scale_factor[::-1])
        assert meta.img_shape == pytest.approx(scaled)  # the shape that mmdet clips boxes to


def test_magnification_reaches_a_users_data(tmp_path):
    coco(tmp_path / 'data', random_set(tmp_path / 'originals', 0, count=20))
    sides = []
    for factor in (1, 2):
        recipe = load_config('rsd_fast', {'magnification': factor}, tmp_path)
        prepare_training(
            recipe,
            Options(recipe, {}),
            DataSource(tmp_path / 'data', LabelOptions()),
            Wishes(),
            print,
        )
        loaders = (recipe.train_dataloader, recipe.test_dataloader)
        sides.append([max(DATASETS.build(one.dataset)[0]['inputs'].shape) for one in loaders])
    assert sides[1] == pytest.approx(2 * np.array(sides[0]), abs=32)


def test_boxes_alone_are_refused(config, tmp_path, error_line):
    coco(tmp_path / 'data', random_set(tmp_path / 'originals', 0, count=20))
    for path in tmp_path.glob('data/**/*.json'):
        labels = json.loads(path.read_bytes())
        for target in labels['annotations']:
            del target['segmentation']
        path.write_text(json.dumps(labels))
    line = error_line('train', config, '--data', tmp_path / 'data', '--work-dir', tmp_path / 'run')
    assert 'has a box but no outline' in line


def test_mmdets_coco_checkpoint_fills_all_but_the_blocks_and_class_layers(tmp_path):
    narrow = {'model.backbone.base_channels': 2, 'model.neck.in_channels': [8, 16, 32, 64]}
    stock = Config.fromfile(stock_config(tmp_path))
    stock.merge_from_dict(narrow)
    weights = MODELS.build(stock.model).state_dict()
    history = {'log_scalars': {'loss': HistoryBuffer([0.5], [1])}}
    torch.save({'state_dict': weights, 'meta': {}, 'message_hub': history}, tmp_path / 'coco.pth')

    settings = {
        **narrow,
        'load_from': tmp_path / 'coco.pth',
        'optim_wrapper.optimizer.lr': 0,
        'train_cfg.max_epochs': 1,
        'train_cfg.val_begin': 2,
        'train_dataloader.sampler.samples': 2,
        'model.train_cfg.rcnn.sampler.num': 4,
        'train_dataloader.dataset.pipeline.3.scale': '(96,96)',
    }
    for side in ('train', 'val'):
        for name, value in dict(spacecraft=4, views=4, size=96).items():
            settings[f'{side}_dataloader.dataset.{name}'] = value
    options = [f'{key}={value}' for key, value in settings.items()]
    run('train', 'rsd_spacecraft', '--work-dir', tmp_path, '--cfg-options', *options)
    ours = load_file(tmp_path / 'model.safetensors')
    fresh = {name for name in ours if name not in weights or not ours[name].equal(weights[name])}
    assert {'.'.join(name.split('.')[:3]) for name in fresh} == {
        *(f'neck.dense_blocks.{level}' for level in range(5)),
        'roi_head.bbox_head.fc_cls',
        'roi_head.bbox_head.fc_reg',
        'roi_head.mask_head.conv_logits',
    }


def stock_config(folder):
    (folder / 'stock.py').write_text("_base_ = 'mmdet::mask_rcnn/mask-rcnn_r50_fpn_1x_coco.py'")
    return folder / 'stock.py'
