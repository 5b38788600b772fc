"""Validating and testing on large scenes as `predict` reads them."""

from functools import cache, partial
from typing import Any

import numpy as np
import torch
from mmdet.registry import HOOKS
from mmdet.structures import DetDataSample
from mmengine.device import get_device
from mmengine.hooks import Hook
from mmengine.runner import Runner
from mmengine.structures import InstanceData

from mmorbit.engine.access import bare_model, dataset_of, preprocess_of
from mmorbit.engine.precision import native_precision
from mmorbit.engine.torch_backend import TorchBackend
from mmorbit.inference.predictor import Predictor, Settings
from mmorbit.model_file.portable import ModelDescription
from mmorbit.ops.rle import runs_of
from mmorbit.structures import LabelledImage


def is_scene(sample: Any) -> bool:
    """Whether a sample, as a dict or not, is only one window of its image."""
    window, shape = sample.get('window'), sample.get('scene_shape')
    return window is not None and tuple(window) != (0, 0, *shape[::-1])


@HOOKS.register_module()
class SceneHook(Hook):
    """For a `FolderDataset`'s large scene, puts the whole scene's detections in its one sample.

    It does so for every picture if the model zooms in, weighs contrast or tries several scales.
    """

    def before_val(self, runner: Runner) -> None:
        self._wrap(runner, 'val', runner.val_loop)

    def before_test(self, runner: Runner) -> None:
        self._wrap(runner, 'test', runner.test_loop)

    def after_val(self, runner: Runner) -> None:
        vars(bare_model(runner)).pop('val_step', None)

    def after_test(self, runner: Runner) -> None:
        vars(bare_model(runner)).pop('test_step', None)

    @staticmethod
    def _wrap(runner: Runner, split: str, loop: Any) -> None:
        model = bare_model(runner)
        own_step = partial(getattr(type(model), f'{split}_step'), model)
        predictor = cache(partial(_predictor, runner, split, loop, own_step))

        test_cfg = runner.cfg.get('model', {}).get('test_cfg') or {}
        always = any(map(test_cfg.get, ('zoom_in', 'weigh_contrast', 'scales')))

        def step(batch: Any) -> list[DetDataSample]:
            samples = own_step(batch)
            for sample in samples if always else filter(is_scene, samples):
                # `ValLossHook` has the model reuse this one window's features.
                reuse = vars(model).pop('extract_feat', None)
                _predict(predictor(), sample)
                vars(model).update({'extract_feat': reuse} if reuse else {})
            return samples

        setattr(model, f'{split}_step', step)


def _predictor(runner: Runner, split: str, loop: Any, step: Any) -> Predictor:
    network, preprocess = runner.cfg.model, preprocess_of(runner.cfg, split)
    classes = list(loop.dataloader.dataset.metainfo['classes'])
    description = ModelDescription(classes, network.get('module', network), preprocess, threshold=0)
    predictor, packing = (
        Predictor(description, Settings()),
        dataset_of(runner.cfg, split)['pipeline'][-1],
    )
    precision = native_precision() if loop.fp16 else torch.float32
    predictor.backend = TorchBackend(step, preprocess, 0, get_device(), precision, packing)
    return predictor


def _predict(predictor: Predictor, sample: DetDataSample) -> None:
    height, width = sample.get('scene_shape', sample.ori_shape)
    core = tuple(sample.get('core', (0, 0, width, height)))
    image = LabelledImage(sample.img_path, width, height, (), '', sample.get('upright', True), core)
    found = predictor.find_in(image)
    instances = InstanceData(
        bboxes=torch.tensor(found.boxes, dtype=torch.float32),
        scores=torch.tensor(found.scores, dtype=torch.float32),
        labels=torch.tensor(found.labels, dtype=torch.long),
    )
    if 'corners' in sample.pred_instances:
        instances.corners = torch.tensor(found.corners, dtype=torch.float32)
    if 'masks' in sample.pred_instances and is_scene(sample):  # bitmaps would not fit in memory
        instances.masks = [runs_of(mask, (height, width)) for mask in found.masks]
    elif 'masks' in sample.pred_instances:
        bitmaps = np.array([mask.within(core) for mask in found.masks], bool)
        instances.masks = torch.from_numpy(bitmaps.reshape(-1, height, width))
    sample.pred_instances = instances
    sample.set_metainfo({'scanned': True})
