"""Rotated boxes as seven numbers that change smoothly with the angle, and their likeness.

A code is the centre's x and y, the logarithm of the geometric mean of the sides, half the
logarithm of their ratio as a vector at twice the angle, and a unit vector at four times the
angle. The first five fix a Gaussian. The last two give the angle of a square, which that lacks.
"""

import torch
from torch import Tensor

CODE_SIZE = 7
MAX_STRETCH = 2.0  # of each part of the ratio's vector; the sides then differ 55 times
TRUST_IN_STRETCH = 4.0  # from about 3:1 on, it tells more of the angle than the last two do
ROUNDS = 3  # of suppression; after an odd number, no two that are left are alike


def encoded(boxes: Tensor) -> Tensor:
    """From rows of the centre's x and y, the side along the angle, the other, and the radians."""
    x, y, along, across, angle = boxes.unbind(dim=1)
    size, stretch = (along * across).log() / 2, (along / across).log() / 2
    twice = (stretch * (2 * angle).cos(), stretch * (2 * angle).sin())
    return torch.stack([x, y, size, *twice, (4 * angle).cos(), (4 * angle).sin()], dim=1)


def decoded(codes: Tensor) -> Tensor:
    """The inverse of `encoded`, with angles within 45 degrees of 0."""
    x, y, size, a, b, cos, sin = codes.unbind(dim=1)
    angle = torch.atan2(
        sin + TRUST_IN_STRETCH * 2 * a * b, cos + TRUST_IN_STRETCH * (a * a - b * b)
    )
    stretch = a * (angle / 2).cos() + b * (angle / 2).sin()
    return torch.stack([x, y, (size + stretch).exp(), (size - stretch).exp(), angle / 4], dim=1)


def corners_of(codes: Tensor) -> Tensor:
    """Eight numbers for each, clockwise as an image shows them."""
    x, y, along, across, angle = decoded(codes)[..., None].unbind(dim=1)
    along, across = (
        side * side.new_tensor(signs) / 2
        for side, signs in ((along, [-1, 1, 1, -1]), (across, [-1, -1, 1, 1]))
    )
    cos, sin = angle.cos(), angle.sin()
    places = (x + along * cos - across * sin, y + along * sin + across * cos)
    return torch.stack(places, dim=2).flatten(1)


def likeness(one: Tensor, other: Tensor) -> Tensor:
    """1 less the Hellinger distance of their Gaussians: ProbIoU (Llerena et al., 2021)."""
    (*first, first_root), (*second, second_root) = _covariance(one), _covariance(other)
    xx, yy, xy = ((ours + theirs) / 2 for ours, theirs in zip(first, second, strict=True))
    x, y, determinant = one[..., 0] - other[..., 0], one[..., 1] - other[..., 1], xx * yy - xy * xy
    apart = (yy * x * x + xx * y * y - 2 * xy * x * y) / determinant / 8
    overlap = (-apart).exp() * (first_root * second_root / determinant).sqrt()
    return 1 - (1 - overlap).clamp(min=1e-6).sqrt()


def unsuppressed(codes: Tensor, labels: Tensor, threshold: float) -> Tensor:
    """Which of these, the best first, are like no better one of their class that stays.

    Matrix products take the place of the usual loop (Zheng et al., 2021), so that it exports.
    """
    alike = (likeness(codes[:, None], codes[None]) > threshold) & (labels[:, None] == labels)
    beats, kept = alike.float().triu(1), torch.ones_like(labels).bool()
    for _ in range(ROUNDS):
        kept = (kept[:, None] * beats).sum(dim=0) == 0
    return kept


def _covariance(codes: Tensor) -> tuple[Tensor, ...]:
    """That of a box's pixels: xx, yy, xy, and the root of its determinant."""
    root, (a, b) = (2 * codes[..., 2]).exp() / 12, codes[..., 3:5].unbind(dim=-1)
    stretch = 2 * (a * a + b * b + 1e-8).sqrt()
    mean, spread = root * stretch.cosh(), 2 * root * stretch.sinh() / stretch
    return mean + a * spread, mean - a * spread, b * spread, root
