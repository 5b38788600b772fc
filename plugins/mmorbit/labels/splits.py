"""Setting training images aside for validation."""

from collections.abc import Sequence

import numpy as np

VALIDATION_SHARE = 0.1


def choose_validation(strata: Sequence[str], seed: int = 0) -> set[int]:
    """Indices of a tenth of the items, spread over the strata in proportion to their sizes."""
    shuffled = np.random.default_rng(seed).permutation(len(strata))
    ordered = sorted(shuffled.tolist(), key=strata.__getitem__)
    count = max(1, round(len(strata) * VALIDATION_SHARE))
    return {ordered[int((pick + 0.5) * len(ordered) / count)] for pick in range(count)}
