"""From a run to the portable model file."""

from pathlib import Path
from typing import Any

from mmengine.config import Config
from mmengine.runner import Runner
from torch import nn

from mmorbit.datasets import GODataset, MSTARDataset
from mmorbit.engine.run_files import run_folder
from mmorbit.errors import MMOrbitError
from mmorbit.fitting.scale import WINDOW
from mmorbit.weights.portable import ModelDescription, keeps_scale, model_bytes

BOOKKEEPING_STEPS = ('LoadAnnotations', 'PackDetInputs')


def dataset_of(config: Config, split: str) -> dict[str, Any]:
    """The config of a split's dataset, inside any wrappers."""
    dataset = config[f'{split}_dataloader']['dataset']
    while 'dataset' in dataset:
        dataset = dataset['dataset']
    return dataset


def export_model(runner: Runner, model: nn.Module, path: Path, threshold: float) -> None:
    """Write the model file, or warn if the network has parts that such a file may not hold."""
    config = runner.cfg.to_dict()
    try:
        if not config.get('test_dataloader'):
            raise MMOrbitError('The config has no test pipeline to take the preprocessing from.')
        dataset = dataset_of(config, 'test')
        steps = dataset.get('pipeline', [])
        description = ModelDescription(
            classes=list(runner.train_dataloader.dataset.metainfo['classes']),
            network=config['model'],
            preprocessing=[step for step in steps if step['type'] not in BOOKKEEPING_STEPS],
            threshold=threshold,
            window=dataset.get('window') or (WINDOW if keeps_scale(steps) else _chip_side(runner)),
            spacing=config.get('pixel_spacing'),
        )
        weights = {name: tensor.cpu().numpy() for name, tensor in model.state_dict().items()}
        run_folder(path.parent, training=True).write(path, model_bytes(description, weights, path))
    except MMOrbitError as error:
        runner.logger.warning(f'No portable model is written. {error}')


def _chip_side(runner: Runner) -> int | None:
    """A model of radar chips knows its targets only at their size in a chip."""
    chips = runner.val_dataloader.dataset if runner.val_loop else None
    return chips.get_data_info(0)['width'] if isinstance(chips, GODataset | MSTARDataset) else None
