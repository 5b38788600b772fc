"""Opens a trained model in any of its forms."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import torch
from torch import Tensor, nn

from mmorbit.errors import MMOrbitError
from mmorbit.evaluation.scores import DEFAULT_THRESHOLD
from mmorbit.stack.checkpoints import read_checkpoint
from mmorbit.weights.portable import ModelDescription, locate_model, read_description, read_weights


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
