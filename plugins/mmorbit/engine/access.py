"""Finding the parts of a runner and of its config."""

from typing import Any

from mmengine.config import Config
from mmengine.model import BaseModel, is_model_wrapper
from mmengine.runner import Runner

from mmorbit.model_file.preprocess import Preprocess


def bare_model(runner: Runner) -> BaseModel:
    """The detector, without the wrapper that distributed training puts around it."""
    return runner.model.module if is_model_wrapper(runner.model) else runner.model


def dataset_of(config: Config, split: str) -> dict[str, Any]:
    """The config of a split's dataset, inside any wrappers; of several, the first."""
    dataset = config[f'{split}_dataloader']['dataset']
    while inner := dataset.get('dataset') or dataset.get('datasets', [None])[0]:
        dataset = inner
    return dataset


def preprocess_of(config: Config, split: str = 'test') -> Preprocess:
    """What a recipe's author wrote, or what the user's options have made of ours."""
    dataset, spacing = dataset_of(config, split), config.get('pixel_spacing')
    steps = dataset.get('pipeline', [])
    return Preprocess.of_steps(steps, window=dataset.get('window'), spacing=spacing)
