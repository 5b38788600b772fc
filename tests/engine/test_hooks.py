import pytest
import torch

from mmorbit.engine.precision import native_precision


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


def test_the_config_alone_turns_the_tuned_path_on(train):
    runner, seen = train({'train_cfg.max_epochs': 1}), []
    runner.model.backbone.register_forward_hook(lambda module, given, maps: seen.append(maps[0]))
    runner.model.train_step(next(iter(runner.train_dataloader)), runner.optim_wrapper)
    runner.val()
    assert [features.dtype for features in seen] == [native_precision()] * 2
    assert all(features.is_contiguous(memory_format=torch.channels_last) for features in seen)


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
    monkeypatch.setattr('torch.cpu._is_avx512_bf16_supported', lambda: capability)
    monkeypatch.setattr('torch.cuda.get_device_capability', lambda: capability)
    assert native_precision() == expected
