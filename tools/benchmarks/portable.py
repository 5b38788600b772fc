"""Runs a model on one picture at a time, for the benchmarks beside this file."""

from pathlib import Path
from typing import Any

import torch
from mmcv.transforms import Compose
from mmdet.registry import MODELS
from mmengine.config import ConfigDict
from mmengine.registry import init_default_scope
from mmengine.structures import InstanceData

import mmorbit.plugins  # noqa: F401
from mmorbit.engine.allocator import keep_memory_mapped
from mmorbit.engine.precision import native_precision
from mmorbit.engine.trained import open_trained


class Predictor:
    """Stock float32 mmdet, on the processor."""

    precision = torch.float32

    def __init__(self, network: dict[str, Any], preprocessing: list[dict[str, Any]]) -> None:
        init_default_scope('mmdet')
        self.model = MODELS.build(ConfigDict(network)).eval()
        self.pipeline = Compose([*preprocessing, {'type': 'PackDetInputs'}])

    @torch.no_grad()
    def __call__(self, picture: Path) -> InstanceData:
        packed = self.pipeline({'img_path': str(picture)})
        with torch.autocast('cpu', enabled=self.precision == torch.bfloat16):
            (found,) = self.model.test_step({key: [packed[key]] for key in packed})
        return found.pred_instances


class TunedPredictor(Predictor):
    """A portable model on the tuned path; it returns what passes the model's threshold."""

    def __init__(self, path: Path) -> None:
        self.trained = open_trained(path)
        if not (described := self.trained.description):
            raise SystemExit(f'{path} is a checkpoint. Name a model.safetensors.')
        super().__init__(described.network, described.preprocessing)
        self.classes, self.precision = described.classes, native_precision()
        self.trained.load_into(self.model, self.classes)
        self.model.to(memory_format=torch.channels_last)
        keep_memory_mapped()

    def __call__(self, picture: Path) -> InstanceData:
        found = super().__call__(picture)
        return found[found.scores >= self.trained.threshold]
