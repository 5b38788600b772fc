import numpy as np
import pytest
import torch
from mmengine.config import Config
from safetensors.torch import load_file

LONG = {'train_cfg.max_epochs': 1000}
ONE_STEP_EPOCHS = {**LONG, 'train_dataloader.sampler.samples': 4}
PLATEAU = [5, 4, 4.5, 3.99, 4]  # the last gain is the fourth, and then the loss stays put
PAPER_RATES = [4e-4] * 9 + [2e-4] * 5


def cosine(epochs):
    scheduler = dict(type='CosineAnnealingLR', end=epochs, convert_to_iter_based=True)
    return {'param_scheduler': [scheduler], 'train_cfg.max_epochs': epochs, 'custom_hooks': []}


def assert_same_weights(one, other):
    torch.testing.assert_close(one.model.state_dict(), other.model.state_dict(), rtol=0, atol=0)


def test_the_rate_halves_after_5_and_training_stops_after_10(train, tmp_path):
    assert train(ONE_STEP_EPOCHS, losses=PLATEAU).rates == PAPER_RATES
    assert torch.load(tmp_path / 'run/best.pth')['meta']['epoch'] == 4


def test_a_resume_keeps_the_counts_and_the_best(train, tmp_path):
    resume = {**ONE_STEP_EPOCHS, 'resume': True}
    parts = [train(resume, losses=PLATEAU, crash_at=step) for step in (6, 9, None, None)]
    assert [rate for part in parts for rate in part.rates] == PAPER_RATES
    assert torch.load(tmp_path / 'run/best.pth')['meta']['epoch'] == 4


def test_a_run_that_is_given_more_epochs_still_halves_its_rate(train):
    short = train({**ONE_STEP_EPOCHS, 'train_cfg.max_epochs': 6}, losses=PLATEAU)
    rest = train({**ONE_STEP_EPOCHS, 'resume': True}, losses=PLATEAU)
    assert short.rates + rest.rates == PAPER_RATES


def test_a_cut_off_run_resumes_in_mid_epoch_to_the_same_weights(train):
    settings = {'train_cfg.max_epochs': 4}
    cut = train({**settings, 'train_cfg.max_minutes': 0.25}, losses=[1, 2])
    assert cut.iter % 3
    resumed = train({**settings, 'resume': True}, losses=[1, 2])
    whole = train(settings, folder='whole', losses=[1, 2])
    assert_same_weights(resumed, whole)
    assert resumed.param_schedulers[0].state_dict() == whole.param_schedulers[0].state_dict()


def test_the_short_schedule_saves_an_average_and_resumes_to_the_same_one(train, root, tmp_path):
    recipe = Config.fromfile(root / 'configs/ssd_resnet_go.py')
    short = {**ONE_STEP_EPOCHS, 'custom_hooks': recipe.custom_hooks, 'resume': True}
    short['model.backbone.frozen_stages'] = recipe.model.backbone.frozen_stages
    parts = [train(short, losses=PLATEAU, crash_at=step) for step in (2, None)]
    whole = train(short, folder='whole', losses=PLATEAU)
    assert parts[0].rates + parts[1].rates == PAPER_RATES
    assert_same_weights(parts[1], whole)

    resumed, saved = (load_file(tmp_path / run / 'model.safetensors') for run in ('run', 'whole'))
    torch.testing.assert_close(resumed, saved, rtol=0, atol=0)
    plain = {**short, 'custom_hooks': [], 'train_cfg.max_epochs': 4}  # the best epoch
    latest = train(plain, folder='plain', losses=PLATEAU).model.state_dict()
    frozen, trained = (f'backbone.layer{stage}.0.conv1.weight' for stage in (2, 3))
    assert torch.allclose(saved[frozen], latest[frozen])
    assert not torch.allclose(saved[trained], latest[trained])


@pytest.mark.parametrize('seconds', [3, 9, 20, 21, 22, 23])
def test_a_plateau_run_is_cut_off_in_time_with_a_model(train, tmp_path, seconds):
    run = train({**LONG, 'train_cfg.max_minutes': seconds / 60})
    assert seconds - 9 <= run.seconds <= seconds
    assert set(run.rates) <= {4e-4}
    assert (tmp_path / 'run/model.safetensors').exists()


@pytest.mark.parametrize('epochs', [6, 200])
def test_a_decaying_schedule_is_fitted_to_the_time(train, epochs):
    run = train({**cosine(epochs), 'train_cfg.max_minutes': 2})
    assert 110 <= run.seconds <= 120
    expected = 2e-4 * (1 + np.cos(np.linspace(0, np.pi, len(run.rates))))
    np.testing.assert_allclose(run.rates, expected, atol=0.5e-4)
    assert train({**cosine(epochs), 'resume': True}).rates == []


def test_without_a_limit_rates_are_those_of_the_stock_loop(train):
    warm_up = dict(type='LinearLR', start_factor=0.1, by_epoch=False, end=4)
    settings = {
        'param_scheduler': [warm_up, dict(type='MultiStepLR', milestones=[2])],
        'train_cfg.max_epochs': 3,
    }
    stock = {
        'train_cfg.type': 'EpochBasedTrainLoop',
        'default_hooks.param_scheduler.type': 'ParamSchedulerHook',
    }
    assert train(settings).rates == train({**settings, **stock}, folder='stock').rates
