"""The ground resolution at which a model learns its targets."""

from collections.abc import Sequence

import numpy as np

from mmorbit.data.fitting.framing import framed_side
from mmorbit.io.readers import open_product
from mmorbit.structures import LabelledImage

SAMPLED = 25


def window_spacing(
    images: Sequence[LabelledImage], window: int, keeps_scale: bool = False
) -> float | None:
    """Metres for each of a window's pixels, as a median; None if most images do not tell."""
    chosen, spacings = images[:: -(-len(images) // SAMPLED)], []
    for image in chosen:
        with open_product(image.file) as product:
            if place := product.georeference:
                side = window if keeps_scale else framed_side(image.extent, window)
                spacings.append(place.spacing() * side / window)
    return float(np.median(spacings)) if 2 * len(spacings) > len(chosen) else None
