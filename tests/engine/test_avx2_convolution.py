import copy
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import torch
from torch import nn

from mmorbit.engine.avx2_convolution import speed_up_gradients, weight_gradients_on


@pytest.fixture(autouse=True)
def avx2(monkeypatch):
    monkeypatch.setattr('torch.backends.cpu.get_cpu_capability', lambda: 'AVX2')
    monkeypatch.setattr('mmorbit.engine.avx2_convolution.PATCHES_AT_ONCE', 40)


@pytest.mark.parametrize('seed', range(20))
def test_gradients_are_torchs_own(seed):
    rng = np.random.default_rng(seed)
    kernel, stride, padding, shape = (
        rng.integers(low, high, 2).tolist() for low, high in ((2, 6), (1, 4), (0, 3), (5, 24))
    )
    stock = nn.Conv2d(3, 4, kernel, stride, padding, bias=seed % 2).double()
    ours = copy.deepcopy(stock).to(memory_format=torch.channels_last)
    speed_up_gradients(ours)
    assert type(ours) is not nn.Conv2d
    features = torch.tensor(rng.normal(size=(seed % 3 * 2 + 1, 3, *shape)), requires_grad=True)
    torch.testing.assert_close(
        *(
            torch.autograd.grad(layer(features).sin().sum(), (features, *layer.parameters()))
            for layer in (ours, stock)
        )
    )


def test_an_empty_batch_has_no_gradient():
    speed_up_gradients(layer := nn.Conv2d(3, 4, 3))
    layer(torch.zeros(0, 3, 8, 8)).sum().backward()
    assert not layer.weight.grad.any()


@pytest.mark.parametrize(
    'options',
    [dict(groups=2), dict(dilation=2), dict(padding='same'), dict(padding_mode='reflect')],
)
def test_other_convolutions_are_left_alone(options):
    speed_up_gradients(layer := nn.Conv2d(4, 4, 3, **options))
    assert type(layer) is nn.Conv2d


def test_a_second_thread_gives_the_same_gradients(monkeypatch):
    monkeypatch.setattr('torch.backends.cpu.get_cpu_capability', lambda: 'AVX2')
    torch.manual_seed(0)
    twice = nn.Conv2d(8, 8, 3, padding=1)
    plain = nn.Sequential(nn.Conv2d(3, 8, 3, stride=2), nn.ReLU(), twice, nn.ReLU(), twice)
    speed_up_gradients(ours := copy.deepcopy(plain))
    threads = torch.get_num_threads()
    with ThreadPoolExecutor(1) as second:
        for images in torch.randn(2, 4, 3, 21, 30):  # they add up
            plain(images).square().mean().backward()
            loss = ours(images).square().mean()
            with weight_gradients_on(second, ours):
                loss.backward()
    for one, other in zip(ours.parameters(), plain.parameters(), strict=True):
        torch.testing.assert_close(one.grad, other.grad)
    assert torch.get_num_threads() == threads
