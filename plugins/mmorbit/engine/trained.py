"""Opens a trained model in any of its forms."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import torch
from mmdet.registry import MODELS, TASK_UTILS
from torch import Tensor, nn

import mmorbit.models
import mmorbit.transforms  # noqa: F401
from mmorbit.compat.checkpoints import read_checkpoint
from mmorbit.errors import MMOrbitError
from mmorbit.evaluation.scores import DEFAULT_THRESHOLD
from mmorbit.model_file.allowed import SUPPRESSIONS, components_of, refusal
from mmorbit.model_file.portable import (
    ModelDescription,
    locate_model,
    read_description,
    read_weights,
)

UNREGISTERED = ('RoIAlign', 'RoIPool', *SUPPRESSIONS)  # mmdet looks these up among mmcv's ops
# The modules whose parts open or fetch something even with their default arguments.
REACHING_OUT = re.compile(
    r'language_models|glip|grounding|vlfusion|tracking|\.(mot|lad|kd_one_stage)\b'
)


@dataclass(frozen=True)
class TrainedModel:
    """Only a portable model has a `description`."""

    path: Path
    weights: dict[str, Tensor]
    classes: Sequence[str] | None
    threshold: float
    description: ModelDescription | None = None

    def load_into(self, model: nn.Module, data_classes: Sequence[str]) -> None:
        """Unlike mmengine, refuse weights that only partly fit."""
        advice = 'Use the config and options that it was trained with.'
        if self.classes is not None and list(self.classes) != list(data_classes):
            raise MMOrbitError(
                f'{self.path} detects {", ".join(self.classes)}, but the data has '
                f'{", ".join(data_classes)}. {advice}'
            )
        try:
            model.load_state_dict(self.weights)
        except RuntimeError as error:
            raise MMOrbitError(
                f"{self.path} does not fit the config's network. {advice}"
            ) from error


def open_trained(path: Path) -> TrainedModel:
    """`path` is a run folder, a portable model, a checkpoint or a shipped model's name."""
    path = locate_model(path)
    if path.suffix == '.safetensors':
        described = read_description(path)
        _check_registered(described.network, path)
        weights = {name: torch.from_numpy(array) for name, array in read_weights(path).items()}
        return TrainedModel(path, weights, described.classes, described.threshold, described)
    checkpoint = read_checkpoint(path)
    meta = checkpoint.get('meta', {})
    return TrainedModel(
        path,
        checkpoint.get('state_dict', checkpoint),
        meta.get('dataset_meta', {}).get('classes'),
        meta.get('threshold', DEFAULT_THRESHOLD),
    )


def _check_registered(network: dict[str, Any], path: Path) -> None:
    """A registry that lacks a name would import a module of that name."""
    known: dict[str, Any] = {}
    for registry in (MODELS, TASK_UTILS):
        registry.import_from_location()
        known |= registry.parent.module_dict | registry.module_dict
    for kind in {part['type'] for part in components_of(network) if 'type' in part}:
        if kind not in UNREGISTERED and (
            kind not in known or REACHING_OUT.search(known[kind].__module__)
        ):
            raise refusal(path, f'the component {kind!r}')
