"""An image that is open for prediction."""

import numpy as np

from mmorbit.errors import MMOrbitError
from mmorbit.io.product import Product
from mmorbit.io.radiometry import Rule, amended, is_floating, network_input, plan_reading
from mmorbit.model_file.preprocess import Preprocess
from mmorbit.structures import Window


class Scene:
    """Gives any window as the network is to see it; the gain is the same for all."""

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
        self.reading = plan_reading(sample, product.bands, rule, name)

    def read(self, window: Window) -> np.ndarray:
        stored = self.product.read(window)
        return np.ascontiguousarray(network_input(stored, self.product.bands, self.reading))
