"""What turning and mirroring a set's images would get wrong: its shadows, and its labels' habit."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.ndimage import center_of_mass

from mmorbit.io.radiometry import Rule, amplitude, interpret
from mmorbit.io.readers import open_product
from mmorbit.structures import LabelledImage

MIN_TARGETS, MAX_IMAGES, MAX_OF_AN_IMAGE = 8, 200, 10
LONGEST = 128
SIDES = ('left', 'top', 'right', 'bottom')
SHADOW = 0.85  # of the amplitude on the other sides
AGREEMENT = 0.7


class Patch(NamedTuple):
    """A box's amplitudes with a `border` around them, and the box's own centre among them."""

    amplitudes: np.ndarray
    border: int
    centre: np.ndarray


def sample_patches(images: Sequence[LabelledImage], rule: Rule) -> list[Patch]:
    patches = []
    for image in images[:: -(-len(images) // MAX_IMAGES)]:
        with open_product(image.file, upright=image.upright) as product:
            reading = interpret(product.sample(), product.bands, rule, image.file)
            for target in image.targets[:MAX_OF_AN_IMAGE]:
                box = np.reshape(target.box, (2, 2))
                first, last = np.rint(box).astype(int)
                border = max(min(last - first) // 2, 2)
                window = (*(first - border).tolist(), *(last + border).tolist())
                inside = min(window) >= 0 and all(last + border <= (image.width, image.height))
                if inside and 0 < min(last - first) <= max(last - first) <= LONGEST:
                    values = amplitude(product.read(window), product.bands, reading)
                    patches.append(Patch(values, border, box.mean(axis=0) - window[:2]))
    return patches


def shadow_side(patches: Sequence[Patch]) -> str | None:
    """The side on which most targets have a shadow, if there is one."""
    if len(patches) < MIN_TARGETS:
        return None
    ((side, count),) = Counter(map(_darkest_side, patches)).most_common(1)
    return side if count >= AGREEMENT * len(patches) else None


def label_offset(patches: Sequence[Patch]) -> tuple[float, float]:
    """How far boxes lie from their echoes, up to the half pixel by which tools disagree."""
    offsets = np.reshape([one for one in map(_offset, patches) if one is not None], (-1, 2))
    if len(offsets) < MIN_TARGETS:
        return 0.0, 0.0
    low, middle, high = np.percentile(offsets, [25, 50, 75], axis=0)
    sure = abs(middle) > 2 * (high - low) / np.sqrt(len(offsets))  # about two standard errors
    x, y = (sure * middle.clip(-0.5, 0.5)).round(2).tolist()
    return x, y


def _darkest_side(patch: Patch) -> str | None:
    values, border = patch.amplitudes, patch.border
    inner, first, last = slice(border, -border), slice(border), slice(-border, None)
    strips = (values[inner, first], values[first, inner], values[inner, last], values[last, inner])
    levels = np.array([np.median(strip) for strip in strips])
    darkest, second = np.sort(levels)[:2]
    return SIDES[levels.argmin()] if darkest < SHADOW * second else None


def _offset(patch: Patch) -> np.ndarray | None:
    lit = patch.amplitudes > (np.median(patch.amplitudes) + patch.amplitudes.max()) / 2
    return patch.centre - center_of_mass(lit)[::-1] - 0.5 if lit.any() else None
