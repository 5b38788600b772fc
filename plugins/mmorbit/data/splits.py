"""Seeded choices among training images: some for validation, or a few of each class."""

from collections.abc import Callable, Hashable, Sequence

import numpy as np

VALIDATION_SHARE = 0.1


def choose_validation(strata: Sequence[str], seed: int = 0) -> set[int]:
    """Indices of a tenth of the items, spread over the strata in proportion to their sizes."""
    shuffled = np.random.default_rng(seed).permutation(len(strata))
    ordered = sorted(shuffled.tolist(), key=strata.__getitem__)
    count = max(1, round(len(strata) * VALIDATION_SHARE))
    return {ordered[int((pick + 0.5) * len(ordered) / count)] for pick in range(count)}


def draw_from_each[Item](
    items: Sequence[Item], stratum_of: Callable[[Item], Hashable], count: int, seed: int
) -> list[Item]:
    """Up to `count` items of each stratum. A larger count keeps those of a smaller one."""
    strata: dict[Hashable, list[Item]] = {}
    for number in np.random.default_rng(seed).permutation(len(items)).tolist():
        strata.setdefault(stratum_of(items[number]), []).append(items[number])
    return [item for stratum in strata.values() for item in stratum[:count]]
