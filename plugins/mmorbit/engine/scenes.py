"""Validating and testing on large scenes as `predict` reads them."""

from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import shapely
import torch
from mmdet.registry import HOOKS
from mmdet.structures import DetDataSample
from mmengine.device import get_device
from mmengine.hooks import Hook
from mmengine.runner import Runner
from mmengine.structures import InstanceData

from mmorbit.engine.access import bare_model
from mmorbit.engine.export import dataset_of
from mmorbit.engine.precision import native_precision
from mmorbit.engine.torch_backend import TorchBackend
from mmorbit.inference.detections import Detection
from mmorbit.inference.predictor import Predictor, Settings
from mmorbit.inference.writers.records import coco_fields
from mmorbit.model_file.portable import ModelDescription


def is_scene(sample: Any) -> bool:
    """Whether a sample, as a dict or not, is only one window of its image."""
    window, shape = sample.get('window'), sample.get('scene_shape')
    return window is not None and tuple(window) != (0, 0, *shape[::-1])


@HOOKS.register_module()
class SceneHook(Hook):
    """For a `FolderDataset`'s large scene, puts the whole scene's detections in its one sample."""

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

        def step(batch: Any) -> list[DetDataSample]:
            for sample in filter(is_scene, samples := own_step(batch)):
                # `ValLossHook` has the model reuse this one window's features.
                reuse = vars(model).pop('extract_feat', None)
                _predict(_predictor(runner, split, loop, own_step), sample)
                vars(model).update({'extract_feat': reuse} if reuse else {})
            return samples

        setattr(model, f'{split}_step', step)


def _predictor(runner: Runner, split: str, loop: Any, step: Any) -> Predictor:
    dataset, network = dataset_of(runner.cfg, split), runner.cfg.model
    *steps, packing = dataset['pipeline']
    description = ModelDescription(
        classes=list(loop.dataloader.dataset.metainfo['classes']),
        network=network.get('module', network),
        preprocessing=steps,
        threshold=0,
        window=dataset['window'],
        spacing=runner.cfg.get('pixel_spacing'),
    )
    predictor = Predictor(description, Settings())
    precision = native_precision() if loop.fp16 else torch.float32
    predictor.backend = TorchBackend(step, description, 0, get_device(), precision, packing)
    return predictor


def _predict(predictor: Predictor, sample: DetDataSample) -> None:
    with predictor.open(
        Path(sample.img_path), sample.img_path, sample.get('upright', True)
    ) as scene:
        whole = tuple(sample.core) == scene.extent
        found = predictor.find(scene, None if whole else shapely.box(*sample.core))
    masks = 'masks' in sample.pred_instances
    sample.pred_instances = _instances(
        found, predictor.classes, sample.scene_shape if masks else None
    )
    sample.set_metainfo({'scanned': True})


def _instances(found: list[Detection], classes: list[str], shape: Any) -> InstanceData:
    instances = InstanceData(
        bboxes=torch.tensor(np.reshape([one.box for one in found], (-1, 4)), dtype=torch.float32),
        scores=torch.tensor([one.score for one in found], dtype=torch.float32),
        labels=torch.tensor([classes.index(one.label) for one in found], dtype=torch.long),
    )
    if shape:  # as run lengths, since a scene's bitmaps would not fit in memory
        instances.masks = [coco_fields(one, *shape)['segmentation'] for one in found]
    return instances
