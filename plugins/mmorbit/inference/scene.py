"""An image that is open for prediction."""

from copy import copy

import numpy as np
from PIL import Image

from mmorbit.errors import MMOrbitError
from mmorbit.io.product import Product
from mmorbit.io.radiometry import Normaliser, Rule, amended, is_floating
from mmorbit.model_file.preprocess import Preprocess
from mmorbit.ops.cropping import widened
from mmorbit.structures import Window

STRIP_PIXELS = 2**22  # of the scene, that resampling holds at once


class Scene:
    """Gives any window as the network is to see it."""

    def __init__(
        self,
        name: str,
        product: Product,
        model: Preprocess,
        units: str | None,
        band: str | None,
    ) -> None:
        self.name, self.product, self.georeference = name, product, product.georeference
        self.width, self.height = product.width, product.height
        self.crowded = False  # whether a window had as many detections as the model can give
        self.extent: Window = (0, 0, self.width, self.height)
        self.remarks: list[str] = []  # as the product's notes, but of what is routine
        sample = product.sample()
        if not model.rule and model.window and sample.dtype != np.uint8:
            raise MMOrbitError(
                f'{name} holds {sample.dtype}, but the model knows only 8-bit pictures as they '
                'were shown to it. Use a model that was trained with --data.'
            )
        floating = is_floating(sample, product.bands)
        rule = amended(model.rule or Rule(optical=True), units, band, floating)
        self.rule, self.normaliser = rule, Normaliser(product, rule, name, sample)
        if note := self.normaliser.reading.note:
            self.note(note)

    def note(self, text: str) -> None:
        """For its user: a sentence, but for its subject."""
        self.product.notes += (text,)

    def resampled(self, zoom: np.ndarray) -> Scene:
        """By about these factors in x and y. It has no place on the map."""
        view, size = copy(self), np.rint(zoom * self.extent[2:]).clip(1).astype(int).tolist()
        view.product = _Resampled(self.product, self.normaliser, *size)
        view.normaliser, view.georeference = self.normaliser.of_linear(*size), None
        view.width, view.height, view.extent = size[0], size[1], (0, 0, size[0], size[1])
        return view

    def read(self, window: Window) -> np.ndarray:
        return self.normaliser(self.product.read(window), window, self.product.read)


class _Resampled(Product):
    """Linear values, so that shrinking averages echoes as more looks would."""

    def __init__(self, source: Product, normaliser: Normaliser, width: int, height: int) -> None:
        self.source, self.linear = source, normaliser.linear
        self.width, self.height = width, height
        self.steps = np.tile([source.width / width, source.height / height], 2)
        # Hamming's keeps a small target's contrast, but enlarges badly.
        self.filter = Image.Resampling['HAMMING' if self.steps.min() >= 1 else 'BILINEAR']

    def read(self, window: Window | None = None) -> np.ndarray:
        x1, y1, x2, y2 = window or (0, 0, self.width, self.height)
        rows = max(int(STRIP_PIXELS / (x2 - x1) / self.steps[:2].prod()), 8)
        strips = ((x1, top, x2, min(top + rows, y2)) for top in range(y1, y2, rows))
        return np.vstack([self._strip(strip) for strip in strips])

    def _strip(self, window: Window) -> np.ndarray:
        frame = (0, 0, self.source.width, self.source.height)
        box = np.minimum(window * self.steps, frame[2:] * 2)
        read = widened(box, self.steps.max() + 1, frame)  # as far as the filter reaches
        values, size = self.linear(self.source.read(read)), np.subtract(window[2:], window[:2])
        inside = tuple((box - read[:2] * 2).tolist())
        return np.dstack(
            [
                Image.fromarray(layer).resize(size.tolist(), self.filter, inside)
                for layer in values.transpose(2, 0, 1)
            ]
        )
