"""Runs a portable model with PyTorch."""

from collections.abc import Callable
from copy import deepcopy
from dataclasses import replace
from functools import cache
from pathlib import Path
from threading import Lock
from typing import Any

import cv2
import numpy as np
import torch
from mmcv.cnn import fuse_conv_bn
from mmdet.models import FPN, ResNet, SSDNeck
from mmdet.registry import MODELS, TRANSFORMS
from mmengine.config import ConfigDict
from mmengine.dataset import pseudo_collate
from mmengine.model import revert_sync_batchnorm
from mmengine.registry import DefaultScope

from mmorbit.compat.device import chosen_device
from mmorbit.engine.precision import native_precision
from mmorbit.engine.trained import open_trained
from mmorbit.engine.tuned_path import tune
from mmorbit.model_file.portable import ModelDescription
from mmorbit.model_file.preprocess import Preprocess
from mmorbit.models import CentreHead, PatchResNet, TaperedFPN, VotingMaskHead
from mmorbit.structures import Instances, Mask

# Within these, each norm layer follows the convolution before it and has that to itself.
FUSABLE = (ResNet, FPN, SSDNeck, PatchResNet, TaperedFPN, CentreHead, VotingMaskHead)


def built_model(path: Path, description: ModelDescription) -> Any:
    trained = open_trained(path)  # first, since it vets the network
    with DefaultScope.overwrite_default_scope('mmdet'):
        model = MODELS.build(ConfigDict(description.network))
    trained.load_into(model, description.classes)
    return revert_sync_batchnorm(model).eval()


def load_backend(
    path: Path,
    description: ModelDescription,
    threshold: float,
    device: str | None = None,
    exact: bool = False,
) -> TorchBackend:
    """An `exact` one runs in float32 on the CPU; a GPU would round its products to TF32."""
    network = deepcopy(description.network)
    limits = network['test_cfg'] = network.get('test_cfg') or {}
    limits.get('rcnn', limits)['score_thr'] = threshold * (1 - 1e-6)  # spares work on the rest
    model = built_model(path, replace(description, network=network))
    place = chosen_device('cpu' if exact else device)
    precision = torch.float32 if exact else native_precision(place.type)
    for part in model.children():
        if isinstance(part, FUSABLE):
            fuse_conv_bn(part)
    tune(model.to(place))
    for layer in model.modules():  # autocast would convert them again for each image
        if isinstance(layer, torch.nn.Conv2d | torch.nn.Linear):
            layer.to(precision)
    return TorchBackend(model.test_step, description.preprocess, threshold, place.type, precision)


class TorchBackend:
    """Takes one image as `Normaliser` gives it, and frames it as the model's test did.

    Args:
        step: A model's `test_step`.
        packing: The pipeline's last step, if that is more than a plain `PackDetInputs`.
    """

    def __init__(
        self,
        step: Any,
        preprocess: Preprocess,
        threshold: float,
        device: str,
        precision: torch.dtype,
        packing: dict[str, Any] | None = None,
    ) -> None:
        self.step, self.device, self.precision = step, device, precision
        self.preprocess, self.threshold, self.busy = preprocess, threshold, Lock()
        self.packing = packing or {'type': 'PackDetInputs'}
        self.steps = cache(self._steps)

    @torch.no_grad()
    def __call__(self, image: np.ndarray, shape: tuple[int, int], zoom: float = 1) -> Instances:
        """Only the first `shape` rows and columns count; the rest is padding.

        `zoom` multiplies the factor of a model that resizes by one.
        """
        packed = {'img': image, 'img_shape': image.shape[:2], 'ori_shape': image.shape[:2]}
        packed['scale_factor'] = (1.0, 1.0)  # unless a step resizes
        mixed = self.precision != torch.float32
        casting = torch.autocast(self.device, self.precision if mixed else None, mixed)
        with self.busy, casting:  # it uses every core
            for step in self.steps(zoom):
                packed = step(packed)
            (result,) = self.step(pseudo_collate([packed]))
        kept = result.pred_instances[result.pred_instances.scores >= self.threshold].cpu().numpy()
        found, (height, width) = (
            Instances(kept.bboxes.astype(float), kept.labels, kept.scores),
            shape,
        )
        if 'corners' in kept:
            found = replace(found, corners=kept.corners.astype(float))
        if 'masks' in kept:
            found = found.with_masks([_trimmed(mask[:height, :width]) for mask in kept.masks])
        return found.within((0, 0, width, height))

    def _steps(self, zoom: float) -> list[Callable]:
        with DefaultScope.overwrite_default_scope('mmdet'):
            return [TRANSFORMS.build(one) for one in (*self.preprocess.framing(zoom), self.packing)]


def _trimmed(pixels: np.ndarray) -> Mask | None:
    x, y, width, height = cv2.boundingRect(pixels.astype(np.uint8))
    kept = pixels[y : y + height, x : x + width].astype(bool)
    return Mask((x, y, x + width, y + height), kept) if width else None
