"""Pairs a config's test data with a trained model."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from mmengine.config import Config
from torch import Tensor, nn

from mmorbit.engine.checkpoint_hook import PORTABLE
from mmorbit.engine.export import BOOKKEEPING_STEPS, dataset_of
from mmorbit.errors import MMOrbitError
from mmorbit.evaluation.scores import DEFAULT_THRESHOLD
from mmorbit.stack.checkpoints import read_checkpoint, read_state_dict
from mmorbit.weights.portable import read_description


@dataclass(frozen=True)
class TrainedModel:
    path: Path
    weights: dict[str, Tensor]
    classes: Sequence[str] | None
    threshold: float

    def load_into(self, model: nn.Module, data_classes: Sequence[str]) -> None:
        """Unlike mmengine, refuse weights that only partly fit."""
        if self.classes is not None and list(self.classes) != list(data_classes):
            raise MMOrbitError(
                f'{self.path} detects {", ".join(self.classes)}, but the data has '
                f'{", ".join(data_classes)}. Use the config that it was trained with.'
            )
        try:
            model.load_state_dict(self.weights)
        except RuntimeError as error:
            raise MMOrbitError(
                f"{self.path} does not fit the config's network. "
                'Use the config that it was trained with.'
            ) from error


def use_model(config: Config, path: Path) -> TrainedModel:
    """Open a run folder, portable model or checkpoint.

    A portable model's network and preprocessing replace the config's.
    """
    path = path / PORTABLE if path.is_dir() else path
    config.load_from, config.resume = None, False
    if path.suffix != '.safetensors':
        checkpoint = read_checkpoint(path)
        meta = checkpoint.get('meta', {})
        return TrainedModel(
            path,
            checkpoint.get('state_dict', checkpoint),
            meta.get('dataset_meta', {}).get('classes'),
            meta.get('threshold', DEFAULT_THRESHOLD),
        )
    description = read_description(path)
    config.model = description.network
    dataset = dataset_of(config, 'test')
    bookkeeping = [step for step in dataset['pipeline'] if step['type'] in BOOKKEEPING_STEPS]
    dataset['pipeline'] = description.preprocessing + bookkeeping
    return TrainedModel(path, read_state_dict(path), description.classes, description.threshold)


def add_flipped_views(config: Config) -> None:
    """Test-time augmentation: the config's own `tta_pipeline`, or else a mirror image."""
    dataset = dataset_of(config, 'test')
    *steps, pack = dataset['pipeline']
    keys = pack.get('meta_keys', ('img_id', 'img_path', 'ori_shape', 'img_shape', 'scale_factor'))
    views = [
        [{'type': 'RandomFlip', 'prob': prob} for prob in (0.0, 1.0)],
        [{**pack, 'meta_keys': (*keys, 'flip', 'flip_direction')}],
    ]
    mirrored = [*steps, {'type': 'TestTimeAug', 'transforms': views}]
    dataset['pipeline'] = config.get('tta_pipeline', mirrored)
    merger = {'type': 'DetTTAModel', 'tta_cfg': config.model.get('test_cfg')}
    config.model = {**config.get('tta_model', merger), 'module': config.model}
