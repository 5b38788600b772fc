"""An image that is open for prediction."""

import numpy as np

from mmorbit.errors import MMOrbitError
from mmorbit.io.product import Product
from mmorbit.io.radiometry import Normaliser, Rule, amended, is_floating
from mmorbit.model_file.preprocess import Preprocess
from mmorbit.structures import Window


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
            product.notes += (note,)

    def read(self, window: Window) -> np.ndarray:
        return self.normaliser(self.product.read(window), window, self.product.read)
