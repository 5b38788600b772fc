import pytest
import torch
from mmdet.models.necks import FPN
from torch.nn import functional

from mmorbit.models.dense_fpn import DenseFPN

WIDTHS = [8, 16, 24, 32]


def maps():
    torch.manual_seed(0)
    return [torch.randn(2, width, 16 >> n, 16 >> n) for n, width in enumerate(WIDTHS)]


def test_it_is_the_stock_pyramid_followed_by_the_papers_blocks():
    neck, stock = DenseFPN(WIDTHS, 256, 5), FPN(WIDTHS, 256, 5)
    weights = neck.state_dict()
    assert not stock.load_state_dict(weights, strict=False).missing_keys

    def convolve(level, name, shape):
        assert weights[f'{name}.weight'].shape == shape
        return functional.conv2d(
            level, weights[f'{name}.weight'], weights[f'{name}.bias'], 1, 'same'
        )

    for n, (ours, level) in enumerate(zip(neck(maps()), stock(maps()), strict=True)):
        outputs = [convolve(level, f'dense_blocks.{n}.reduce', (128, 256, 1, 1))]
        for layer, width in enumerate((128, 160, 192, 224)):
            fed = functional.batch_norm(torch.cat(outputs, 1), None, None, training=True).relu()
            outputs.append(convolve(fed, f'dense_blocks.{n}.layers.{layer}.2', (32, width, 3, 3)))
        torch.testing.assert_close(ours, torch.cat(outputs, 1), atol=1e-4, rtol=1e-4)


def test_blocks_start_uniform_within_the_papers_range():
    neck = DenseFPN(WIDTHS, 64, 5)
    neck.init_weights()
    kernels = torch.cat([p.flatten() for p in neck.dense_blocks.parameters() if p.ndim == 4])
    assert 0.0499 < kernels.abs().max() <= 0.05
    assert kernels.std().item() == pytest.approx(0.1 / 12**0.5, rel=0.02)


def test_it_takes_fpns_other_arguments():
    options = dict(in_channels=WIDTHS, out_channels=16, num_outs=5, start_level=1)
    shapes = [
        [level.shape for level in neck(add_extra_convs='on_input', **options)(maps())]
        for neck in (DenseFPN, FPN)
    ]
    assert shapes[0] == shapes[1]


def test_levels_without_a_block_are_the_stock_ones():
    neck, stock = DenseFPN(WIDTHS, 16, 4, dense_levels=[1]), FPN(WIDTHS, 16, 4)
    stock.load_state_dict(neck.state_dict(), strict=False)
    assert list(map(torch.equal, neck(maps()), stock(maps()), strict=True)) == [
        True,
        False,
        True,
        True,
    ]


@pytest.mark.parametrize('options', [dict(out_channels=20), dict(out_channels=8, dense_levels=[4])])
def test_impossible_settings_are_refused(options):
    with pytest.raises(ValueError, match='divisible by 8'):
        DenseFPN(WIDTHS, num_outs=4, **options)
