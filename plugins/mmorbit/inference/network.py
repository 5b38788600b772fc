"""Runs a portable model with PyTorch."""

from collections.abc import Callable, Iterator
from functools import cache
from pathlib import Path

import cv2
import numpy as np
import torch
from mmcv.cnn import fuse_conv_bn
from mmdet.registry import MODELS, TRANSFORMS
from mmengine.config import ConfigDict
from mmengine.device import get_device
from mmengine.registry import DefaultScope
from mmengine.structures import InstanceData

import mmorbit.plugins  # noqa: F401
from mmorbit.engine.precision import native_precision
from mmorbit.engine.trained import open_trained
from mmorbit.engine.tuned_path import tune
from mmorbit.inference.detections import Detection
from mmorbit.weights.portable import ModelDescription


class TorchNetwork:
    """Takes one image as `network_input` gives it, and frames it as the model's test did."""

    def __init__(self, path: Path, description: ModelDescription, threshold: float) -> None:
        self.classes, self.threshold = description.classes, threshold
        self.framing, self.steps = description.framing, cache(self._steps)
        network = ConfigDict(description.network)
        limits = network.get('test_cfg') or {}
        limits.get('rcnn', limits)['score_thr'] = threshold * (1 - 1e-6)  # spares work on the rest
        with DefaultScope.overwrite_default_scope('mmdet'):
            self.model = MODELS.build(network)
        open_trained(path).load_into(self.model, self.classes)
        self.device, self.precision = get_device(), native_precision()
        self.model.eval()
        tune(fuse_conv_bn(self.model).to(self.device))
        for layer in self.model.modules():  # autocast would convert them again for each image
            if isinstance(layer, torch.nn.Conv2d | torch.nn.Linear):
                layer.to(self.precision)

    @torch.inference_mode()
    def __call__(
        self, image: np.ndarray, shape: tuple[int, int], zoom: float = 1
    ) -> list[Detection]:
        """Only the first `shape` rows and columns count; the rest is padding.

        `zoom` multiplies the factor of a model that resizes by one.
        """
        packed = {'img': image, 'img_shape': image.shape[:2], 'ori_shape': image.shape[:2]}
        packed['scale_factor'] = (1.0, 1.0)  # unless a step resizes
        for step in self.steps(zoom):
            packed = step(packed)
        with torch.autocast(self.device, self.precision, self.precision != torch.float32):
            (result,) = self.model.test_step({key: [packed[key]] for key in packed})
        found = result.pred_instances
        return list(self._detections(found[found.scores >= self.threshold].cpu().numpy(), *shape))

    def _steps(self, zoom: float) -> list[Callable]:
        steps = [
            step | {'scale_factor': zoom * step['scale_factor']} if 'scale_factor' in step else step
            for step in [*self.framing, {'type': 'PackDetInputs'}]
        ]
        with DefaultScope.overwrite_default_scope('mmdet'):
            return [TRANSFORMS.build(step) for step in steps]

    def _detections(self, found: InstanceData, height: int, width: int) -> Iterator[Detection]:
        for number, box in enumerate(found.bboxes.clip(0, (width, height) * 2).tolist()):
            label, score = self.classes[found.labels[number]], float(found.scores[number])
            if box[2] <= box[0] or box[3] <= box[1]:
                continue
            if 'masks' not in found:
                yield Detection(label, score, tuple(box))
                continue
            mask = found.masks[number, :height, :width]
            x, y, across, down = cv2.boundingRect(mask.astype(np.uint8))
            if across:
                cut = mask[y : y + down, x : x + across].copy()
                yield Detection(label, score, tuple(box), cut, (x, y))
