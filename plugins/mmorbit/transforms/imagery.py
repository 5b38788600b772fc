"""The one path from an image file to the network's input."""

from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np
from mmcv.transforms import BaseTransform
from mmdet.registry import TRANSFORMS

from mmorbit.io.bands import Bands
from mmorbit.io.radiometry import Reading, Rule, network_input, plan_reading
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
    """Brings SAR to linear amplitude with its clutter at `clutter_grey`, in three channels.

    Takes the fields of `mmorbit.io.radiometry.Rule`. With `logarithmic=True` it gives one
    8-bit channel, the logarithm of amplitude over clutter. With `optical=True` images keep their
    values. After mmcv's loader, use `color_type='unchanged'` so that 16 bits and floats survive.
    """

    def __init__(self, **rule: Any) -> None:
        self.rule = Rule(**rule)
        self.scene_readings: dict[str, Reading] = {}

    def transform(self, results: dict[str, Any]) -> dict[str, Any]:
        pixels, bands = np.atleast_3d(results['img']), results.get('bands', Bands())
        path = results.get('img_path') or 'The image'
        if not results.get('partial'):
            reading = plan_reading(pixels, bands, self.rule, path)
        elif path in self.scene_readings:
            reading = self.scene_readings[path]
        else:  # a window takes its gain from the whole scene
            with open_product(Path(path), upright=results.get('upright', True)) as product:
                reading = plan_reading(product.sample(), bands, self.rule, path)
            self.scene_readings[path] = reading
        results['img'] = np.ascontiguousarray(network_input(pixels, bands, reading))
        return results

    def __repr__(self) -> str:
        return f'{type(self).__name__}({asdict(self.rule)})'
