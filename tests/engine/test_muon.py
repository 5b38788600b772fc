import copy

import pytest
import torch
from torch import nn

from mmorbit.engine import ConvMuon
from mmorbit.engine.muon import orthogonalized


@pytest.mark.parametrize('shape', [(16, 144), (64, 32)])
def test_an_update_is_near_the_polar_factor(shape):
    matrix = 1e-4 * torch.randn(shape, generator=torch.Generator().manual_seed(0))
    left, _, right = torch.linalg.svd(matrix, full_matrices=False)
    within = left.T @ orthogonalized(matrix[None])[0] @ right.T
    assert (within - torch.eye(len(within))).abs().max() < 0.35
    assert not orthogonalized(0 * matrix[None]).any()


@pytest.mark.parametrize('rank', [1, 3, 40])
def test_a_gradient_of_low_rank_is_not_blown_up(rank):
    torch.manual_seed(rank)
    matrices = torch.randn(4, 192, rank) @ torch.randn(4, rank, 1728)
    values = torch.linalg.svdvals(orthogonalized(matrices))
    assert values.max() < 1.25 and values[:, rank:].max() < 0.01


def network():
    torch.manual_seed(0)
    return nn.Sequential(nn.Conv2d(8, 16, 3), nn.Conv2d(16, 2, 1))


def step(weights, optimizers, seed):
    torch.manual_seed(seed)
    for weight in weights:
        weight.grad = torch.randn(weight.numel()).view_as(weight)
    for optimizer in optimizers:
        optimizer.step()


@pytest.mark.parametrize('layout', [torch.contiguous_format, torch.channels_last])
def test_it_steps_as_torchs_muon_and_adamw_do(layout):
    ours, rates = (
        list(network().to(memory_format=layout).parameters()),
        dict(lr=0.1, weight_decay=1),
    )
    hidden, *others = network().parameters()
    theirs = [nn.Parameter(hidden.detach().flatten(1)), *others]
    muon = torch.optim.Muon(theirs[:1], momentum=0.9, adjust_lr_fn='match_rms_adamw', **rates)
    references, optimizer = [muon, torch.optim.AdamW(others, **rates)], ConvMuon(ours, **rates)
    for seed in range(3):
        step(ours, [optimizer], seed), step(theirs, references, seed)
    assert torch.allclose(ours[0].flatten(1), theirs[0], atol=4e-3)  # each step is about 0.02
    assert all(map(torch.allclose, ours[1:], others, strict=True))


def test_its_state_resumes():
    first = list(network().parameters())
    step(first, [optimizer := ConvMuon(first)], 0)
    resumed = ConvMuon(second := copy.deepcopy(first))
    resumed.load_state_dict(copy.deepcopy(optimizer.state_dict()))
    step(first, [optimizer], 1), step(second, [resumed], 1)
    assert all(map(torch.equal, first, second, strict=True))


@pytest.mark.parametrize('overflow', [False, True])
def test_a_loss_scaler_changes_no_step_and_skips_an_overflow(overflow):
    scaled, plain, images = network(), network(), torch.rand(2, 8, 5, 5)
    scaler, optimizer = torch.amp.GradScaler('cpu'), ConvMuon(scaled.parameters())
    scaler.scale(scaled(images).sum() * (torch.inf if overflow else 1)).backward()
    scaler.step(optimizer)
    if not overflow:
        plain(images).sum().backward()
        (reference := ConvMuon(plain.parameters())).step()
        momenta = (one.state_dict()['state'][0]['exp_avg'] for one in (optimizer, reference))
        torch.testing.assert_close(*momenta)
    torch.testing.assert_close(scaled.state_dict(), plain.state_dict())
