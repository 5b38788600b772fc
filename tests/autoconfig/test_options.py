"""A config is the recipe, then what is fitted to the data, then the user's options."""

import json

import numpy as np
import pytest
from mmengine import Config
from PIL import Image

from mmorbit.autoconfig.loading import load_config
from mmorbit.autoconfig.schedule import set_epochs
from mmorbit.cli import main


@pytest.fixture
def fitted(capsys):
    def run(*arguments):
        capsys.readouterr()
        assert main(['config', *map(str, arguments)]) == 0
        return Config.fromstring(capsys.readouterr().out, '.py')

    return run


def step_of(config, kind):
    return next(one for one in config.train_dataloader.dataset.pipeline if one.type == kind)


def test_options_win_over_fitting(fitted, written):
    wishes = [
        'optim_wrapper.optimizer.weight_decay=0.01',
        'train_dataloader.dataset.window=200',
        'train_dataloader.dataset.pipeline.3.scale=0.7',
        'TargetMosaic.rough_prob=0.3',
        'val_evaluator.outfile_prefix=kept',
    ]
    config = fitted('sar_fast', '--data', written('coco'), '--cfg-options', *wishes)
    mosaic = step_of(config, 'TargetMosaic')
    assert (mosaic.scale, mosaic.rough_prob, config.train_dataloader.dataset.window) == (
        0.7,
        0.3,
        200,
    )
    assert config.optim_wrapper.optimizer.weight_decay == 0.01
    assert config.val_evaluator.outfile_prefix == 'kept'


def test_options_win_over_a_start(fitted, written):
    wishes = ['optim_wrapper.optimizer.lr=0.003', 'model.test_cfg.max_per_img=7']
    start = ('--from', 'sar-ships')
    config = fitted('sar_fast', '--data', written('coco'), *start, '--cfg-options', *wishes)
    assert (config.optim_wrapper.optimizer.lr, config.model.test_cfg.max_per_img) == (0.003, 7)


def test_a_fine_tune_has_one_scale_unless_it_asks_for_more(fitted, written):
    command = ('sar_fast', '--data', written('coco'), '--from', 'sar-ships')
    assert 'scales' not in fitted(*command).model.test_cfg
    asked = fitted(*command, '--cfg-options', 'model.test_cfg.scales=1,2')
    assert asked.model.test_cfg.scales == [1, 2]


def test_a_step_is_found_again_after_fitting_moves_it(fitted, written):
    wish = 'train_dataloader.dataset.pipeline.2.prob=0.9'
    config = fitted('ssd_resnet_go', '--data', written('coco'), '--cfg-options', wish)
    assert step_of(config, 'SaliencyAugment').prob == 0.9


def test_an_option_that_the_folder_cannot_take_is_not_dropped(written, capsys):
    wish = ('--cfg-options', 'train_dataloader.dataset.train_images=5')
    assert main(['config', 'sar_fast', '--data', str(written('coco')), *wish]) == 1
    assert 'no setting train_images' in capsys.readouterr().err


def test_shadows_that_fall_one_way_are_not_relied_on(fitted, mstar_tree):
    for file in mstar_tree.rglob('*.png'):
        chip = np.array(Image.open(file))
        chip[: len(chip) // 2 - 10] //= 4
        Image.fromarray(chip).save(file)
    mosaic = step_of(fitted('sar_fast', '--data', mstar_tree), 'TargetMosaic')
    assert mosaic.shadows == 'any' and 24 < mosaic.context[0] < mosaic.context[1] < 96


def test_the_squares_hold_the_longest_target(fitted, tmp_path):
    for number in range(30):
        pixels = np.random.default_rng(number).rayleigh(9, (40, 700)).astype(np.uint8)
        Image.fromarray(pixels).save(tmp_path / f'{number}.png')
        boxes = [[[5, 5], [45, 15]]] * 15 + [[[5, 20], [605, 35]]] * (number < 5)
        shapes = [dict(label='ship', shape_type='rectangle', points=box) for box in boxes]
        (tmp_path / f'{number}.json').write_text(
            json.dumps(dict(shapes=shapes, imagePath=f'{number}.png'))
        )
    config = fitted('sar_fast', '--data', tmp_path)
    mosaic, loader = step_of(config, 'TargetMosaic'), config.train_dataloader
    assert mosaic.side > 600 * mosaic.scale == 600
    assert loader.sampler.samples // loader.batch_size == 400


def test_epochs_carry_the_whole_schedule_along():
    config = load_config('mmdet::rtmdet/rtmdet_tiny_8xb32-300e_coco.py', {}, None)
    set_epochs(config, 30)
    warm_up, cosine = config.param_scheduler
    assert (warm_up.end, cosine.begin, cosine.end, cosine.T_max) == (1000, 15, 30, 15)
    assert (config.custom_hooks[1].switch_epoch, config.train_cfg.val_interval) == (28, 1)


@pytest.mark.parametrize('recipe', ['ssd_resnet_go', 'ssd_resnet_mstar'])
def test_the_ssd_recipes_freeze_no_random_stage(fitted, recipe):
    random = '--cfg-options', 'model.backbone.init_cfg=None'
    assert fitted(recipe).model.backbone.frozen_stages == 2
    assert 'frozen_stages' not in fitted(recipe, *random).model.backbone
    assert (
        fitted(recipe, *random, 'model.backbone.frozen_stages=1').model.backbone.frozen_stages == 1
    )
