"""Which cells of a map answer for which target, for a whole batch at once."""

from typing import NamedTuple

import torch
from torch import Tensor

SPREAD = 0.12  # of a box's side
SPREAD_RANGE = (0.6, 3.5)  # in cells
REACH = 7  # cells to each side, which is twice the largest spread
FAINTEST = 0.1


class Claims(NamedTuple):
    """A row for each claimed cell: its number in the flattened batch, and its target's number."""

    cells: Tensor
    targets: Tensor
    closeness: Tensor  # 1 at the cell nearest to the target's centre


def claim_cells(
    boxes: Tensor, images: Tensor, height: int, width: int, angles: Tensor | None = None
) -> Claims:
    """Each target claims the cells under a Gaussian at its centre; the closer one wins a cell.

    Args:
        boxes: (x1, y1, x2, y2), in cells.
        images: The number of each box's image.
        angles: A column of the radians by which each box is turned about its centre.
    """
    centres = (boxes[:, None, :2] + boxes[:, None, 2:]) / 2 - 0.5
    spreads = (SPREAD * (boxes[:, None, 2:] - boxes[:, None, :2])).clamp(*SPREAD_RANGE)
    steps, size = torch.arange(-REACH, REACH + 1).to(images), images.new_tensor([width, height])
    places = centres.round().long() + torch.cartesian_prod(steps, steps)
    inside = ((places >= 0) & (places < size)).all(dim=2)
    offsets = places - centres
    if angles is not None:
        (x, y), cos, sin = offsets.unbind(dim=2), angles.cos(), angles.sin()
        offsets = torch.stack([x * cos + y * sin, y * cos - x * sin], dim=2)
    closeness = ((offsets / spreads).square().sum(dim=2) / -2).exp() * inside
    closeness = closeness / closeness.amax(dim=1, keepdim=True).clamp(min=1e-6)

    targets, near = torch.where(closeness > FAINTEST)
    columns, rows = places[targets, near].unbind(dim=1)
    cells, closeness = (images[targets] * height + rows) * width + columns, closeness[targets, near]
    order = closeness.argsort(descending=True, stable=True)
    order = order[cells[order].argsort(stable=True)]
    winners = order[cells[order].diff(prepend=cells.new_tensor([-1])) != 0]
    return Claims(cells[winners], targets[winners], closeness[winners])
