from math import sqrt

import pytest
import torch

from mmorbit.models import AspectRatioAnchorGenerator

MAPS = (38, 19, 10, 5, 3, 1)


def test_every_box_follows_the_papers_equations():
    scales = [0.2, 0.34, 0.48, 0.62, 0.76, 0.9, 1.04]
    expected = []
    for k, f in enumerate(MAPS):
        shapes = [(scales[k] * sqrt(r), scales[k] / sqrt(r)) for r in (1, 2, 6, 1 / 2, 1 / 6)]
        shapes.append((sqrt(scales[k] * scales[k + 1]),) * 2)
        for b in range(f):
            for a in range(f):
                x, y = (a + 0.5) / f, (b + 0.5) / f
                expected += [(x - w / 2, y - h / 2, x + w / 2, y + h / 2) for w, h in shapes]
    boxes = AspectRatioAnchorGenerator().grid_priors([(f, f) for f in MAPS], device='cpu')
    assert len(expected) == 11_640
    torch.testing.assert_close(torch.cat(boxes), 600 * torch.tensor(expected), atol=1e-3, rtol=0)


def test_an_input_of_another_size_is_refused():
    with pytest.raises(ValueError, match='input_size=600'):
        AspectRatioAnchorGenerator().valid_flags([(f, f) for f in MAPS], (300, 300), 'cpu')
