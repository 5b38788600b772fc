"""Colour augmentation in one pass."""

from typing import Any

import cv2
import numpy as np
from mmcv.transforms import BaseTransform
from mmdet.registry import TRANSFORMS

GREY = np.full((3, 3), 1 / 3)


@TRANSFORMS.register_module()
class ColourShift(BaseTransform):
    """Changes hue, saturation, brightness and gamma at random. Grey stays grey, and black black.

    Args:
        max_degrees: Largest turn of the hue, either way.
        saturation, gain, gamma: The ranges of these factors.
    """

    def __init__(
        self,
        max_degrees: float = 25,
        saturation: tuple[float, float] = (0.5, 1.7),
        gain: tuple[float, float] = (0.75, 1.3),
        gamma: tuple[float, float] = (0.75, 1.5),
    ) -> None:
        self.max_degrees, self.saturation = max_degrees, saturation
        self.gain, self.gamma = gain, gamma

    def transform(self, results: dict[str, Any]) -> dict[str, Any]:
        angle = np.radians(np.random.uniform(-self.max_degrees, self.max_degrees))
        turn = cv2.Rodrigues(np.full(3, angle / np.sqrt(3)))[0]
        colouring = GREY + np.random.uniform(*self.saturation) * (turn - GREY)
        image = cv2.transform(results['img'], np.random.uniform(*self.gain) * colouring)
        gamma = np.exp(np.random.uniform(*np.log(self.gamma)))

        def curve(values: np.ndarray) -> np.ndarray:
            return 255 * (values.clip(0, 255) / 255) ** float(gamma)

        if image.dtype == np.uint8:
            results['img'] = cv2.LUT(image, curve(np.arange(256)).round().astype(np.uint8))
        else:
            results['img'] = curve(image)
        return results

    def __repr__(self) -> str:
        return f'{type(self).__name__}({vars(self)})'
