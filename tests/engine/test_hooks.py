import copy

import pytest
import torch
from mmcv.ops import RoIAlign

from mmorbit.engine.precision import native_precision
from mmorbit.engine.tuned_path import tune


def test_a_new_run_sets_the_earlier_results_aside(train, tmp_path):
    train({'train_cfg.max_epochs': 1})
    first = (tmp_path / 'run/model.safetensors').read_bytes()
    run = train({'train_cfg.max_epochs': 1, 'load_from': str(tmp_path / 'run/last.pth')})
    assert len(run.rates) == 3
    (kept,) = tmp_path.glob('run/earlier/*/model.safetensors')
    assert kept.read_bytes() == first != (tmp_path / 'run/model.safetensors').read_bytes()


def test_val_loss_is_the_models_own_loss(train, monkeypatch):
    monkeypatch.setenv('MMORBIT_FLOAT32', '1')
    runner = train({'train_cfg.max_epochs': 1})
    (batch,), model = runner.val_dataloader, runner.model.eval()
    assert batch['data_samples'][0].gt_instances.bboxes.tensor.max() <= 64
    expected, _ = model.parse_losses(model(**model.data_preprocessor(batch), mode='loss'))
    assert runner.val()['val_loss'] == pytest.approx(expected.item())


def test_the_log_gives_each_validations_own_loss(train):
    runner = train({'train_cfg.max_epochs': 2})
    logged, _ = runner.log_processor.get_log_after_epoch(runner, 1, 'val')
    assert logged['val_loss'] == pytest.approx(runner.val()['val_loss'])


def test_the_config_alone_turns_the_tuned_path_on(train):
    runner, seen = train({'train_cfg.max_epochs': 1}), []
    runner.model.backbone.register_forward_hook(lambda module, given, maps: seen.append(maps[0]))
    runner.model.train_step(next(iter(runner.train_dataloader)), runner.optim_wrapper)
    runner.val()
    assert [features.dtype for features in seen] == [native_precision()] * 2
    assert all(features.is_contiguous(memory_format=torch.channels_last) for features in seen)
    assert not torch.backends.cudnn.benchmark  # it would search anew for each size of input


@pytest.mark.parametrize(
    ('device', 'capability', 'expected'),
    [
        ('cpu', False, torch.float32),
        ('cpu', True, torch.bfloat16),
        ('cuda', (6, 1), torch.float32),
        ('cuda', (7, 5), torch.float16),
        ('cuda', (9, 0), torch.bfloat16),
        ('mps', True, torch.float32),
    ],
)
def test_half_precision_only_where_it_is_native(monkeypatch, device, capability, expected):
    monkeypatch.setattr('mmorbit.engine.precision.get_device', lambda: device)
    monkeypatch.setattr('torch.cpu.get_capabilities', lambda: dict(avx512_bf16=capability))
    monkeypatch.setattr('torch.cuda.get_device_capability', lambda: capability)
    assert native_precision() == expected


def test_mmcvs_ops_get_maps_in_the_layout_that_they_assume():
    tune(model := torch.nn.ModuleList([torch.nn.Conv2d(3, 4, 3), RoIAlign(2)]))
    seen = []
    model[1].register_forward_pre_hook(lambda op, inputs: seen.append(inputs[0]))
    model[1](maps := model[0](torch.rand(1, 3, 8, 8)), torch.tensor([[0.0, 1, 1, 5, 5]]))
    assert seen[0].is_contiguous() and not maps.is_contiguous()


@pytest.mark.parametrize('channels', [2, 4, 8, 12, 16])
def test_a_narrow_shortcut_has_the_right_gradient(channels):
    """Channels-last, those under 16 channels crashed."""
    plain = torch.nn.Conv2d(channels, 2 * channels, 1, stride=2)
    tune(tuned := copy.deepcopy(plain))
    for shape in [(16, 24), (64, 48), (25, 37), (128, 128)]:
        maps = torch.rand(2, channels, *shape)
        plain(maps).mean().backward()
        tuned(maps.contiguous(memory_format=torch.channels_last)).mean().backward()
    torch.testing.assert_close(tuned.weight.grad, plain.weight.grad)
