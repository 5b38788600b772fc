"""The one path from an image file to the network's input."""

from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np
from mmcv.transforms import BaseTransform
from mmdet.registry import TRANSFORMS

from mmorbit.io.bands import Bands
from mmorbit.io.product import ArrayProduct
from mmorbit.io.radiometry import Normaliser, Rule
from mmorbit.io.readers import open_product


@TRANSFORMS.register_module()
class LoadRaster(BaseTransform):
    """Reads `img_path`, or its `window`, with its values as stored. `Radiometry` comes next."""

    def transform(self, results: dict[str, Any]) -> dict[str, Any]:
        with open_product(
            Path(results['img_path']), upright=results.get('upright', True)
        ) as product:
            results['img'], results['bands'] = product.read(results.get('window')), product.bands
        shape = results['img'].shape[:2]
        results['img_shape'] = results['ori_shape'] = shape
        results['partial'] = shape != (product.height, product.width)
        return results


@TRANSFORMS.register_module()
class Radiometry(BaseTransform):
    """Brings SAR to linear amplitude with its local clutter at `clutter_grey`, in three channels.

    Takes the fields of `mmorbit.io.radiometry.Rule`. With `logarithmic=True` it gives one
    8-bit channel, the logarithm of amplitude over clutter. With `optical=True` images keep their
    values. After mmcv's loader, use `color_type='unchanged'` so that 16 bits and floats survive.
    """

    def __init__(self, **rule: Any) -> None:
        self.rule = Rule(**rule)
        self.scenes: dict[str, Normaliser] = {}

    def transform(self, results: dict[str, Any]) -> dict[str, Any]:
        pixels, path = np.atleast_3d(results['img']), results.get('img_path') or 'The image'
        if not results.get('partial'):
            image = ArrayProduct(pixels)
            image.bands = results.get('bands', Bands())
            normaliser = Normaliser(image, self.rule, path, image.sample())
            results['img'] = normaliser(pixels, (0, 0, image.width, image.height), image.read)
            return results
        # A window's clutter is measured around it as well.
        with open_product(Path(path), upright=results.get('upright', True)) as product:
            if path not in self.scenes:
                self.scenes[path] = Normaliser(product, self.rule, path, product.sample())
            results['img'] = self.scenes[path](pixels, tuple(results['window']), product.read)
        return results

    def __repr__(self) -> str:
        return f'{type(self).__name__}({asdict(self.rule)})'
