"""The ground resolution at which a model learns its targets."""

from collections.abc import Sequence
from math import isclose

import numpy as np

from mmorbit.data.fitting.framing import framed_side
from mmorbit.io.readers import open_product
from mmorbit.structures import LabelledImage

SAMPLED = 25
SQUARE = 0.1  # the most by which the sides of a square pixel differ


def window_spacing(
    images: Sequence[LabelledImage], window: int, keeps_scale: bool = False
) -> float | tuple[float, float] | None:
    """Metres for each of a window's pixels, as a median; None if most images do not tell.

    Oblong pixels are learnt as they are, and give their two sides.
    """
    chosen, spacings = images[:: -(-len(images) // SAMPLED)], []
    for image in chosen:
        with open_product(image.file) as product:
            if product.spacing:
                side = window if keeps_scale else framed_side(image.extent, window)
                spacings.append(np.multiply(product.spacing, side / window))
    if 2 * len(spacings) <= len(chosen):
        return None
    across, down = np.median(spacings, axis=0).tolist()
    return (across * down) ** 0.5 if isclose(across, down, rel_tol=SQUARE) else (across, down)
