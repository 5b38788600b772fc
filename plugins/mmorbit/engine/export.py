"""From a run to the portable model file."""

from dataclasses import replace
from pathlib import Path
from types import NoneType

from mmdet import models
from mmengine.runner import Runner
from torch import Tensor, nn

from mmorbit.data.fitting.scale import WINDOW
from mmorbit.datasets import GODataset, MSTARDataset
from mmorbit.engine.access import dataset_of, preprocess_of
from mmorbit.engine.run_files import run_folder
from mmorbit.errors import MMOrbitError
from mmorbit.model_file.allowed import check_steps, components_of
from mmorbit.model_file.portable import ModelDescription, carried_on, model_bytes
from mmorbit.models import (
    BackgroundSSDHead,
    CentreHead,
    RefiningCentreHead,
    RotatedCentreHead,
    VotingMaskHead,
)

BOOKKEEPING_STEPS = ('LoadAnnotations', 'PackDetInputs')
# The heads that `exporting` can decode. A subclass may decode in another way.
EXPORTABLE = (
    CentreHead, VotingMaskHead, BackgroundSSDHead, models.RetinaHead, models.ATSSHead,
    models.FCOSHead, models.GFLHead, models.RTMDetSepBNHead, models.YOLOXHead, models.YOLOV3Head,
    models.DETRHead, models.StandardRoIHead, models.CascadeRoIHead, RotatedCentreHead,
    RefiningCentreHead,
)  # fmt: skip


def why_no_graph(model: nn.Module) -> str | None:
    parts = (getattr(model, name, None) for name in ('roi_head', 'mask_head', 'bbox_head'))
    head = next(filter(None, parts), model)
    if type(head) in EXPORTABLE and type(getattr(model, 'rpn_head', None)) in (
        NoneType,
        models.RPNHead,
    ):
        return None
    return f'it cannot be exported, since no graph is written for its {type(head).__name__}'


def export_model(runner: Runner, weights: dict[str, Tensor], path: Path, threshold: float) -> None:
    """Write the model file, or warn if the network has parts that such a file may not hold."""
    config = runner.cfg.to_dict()
    try:
        if not config.get('test_dataloader'):
            raise MMOrbitError('The config has no test pipeline to take the preprocessing from.')
        steps = dataset_of(config, 'test').get('pipeline', [])
        check_steps([step for step in steps if step['type'] not in BOOKKEEPING_STEPS], path)
        preprocess = preprocess_of(config)
        window = preprocess.window or (WINDOW if preprocess.scale else _chip_side(runner))
        parts = components_of(config['train_dataloader'])
        mosaic = next((part for part in parts if part.get('type') == 'TargetMosaic'), {})
        description = ModelDescription(
            classes=list(runner.train_dataloader.dataset.metainfo['classes']),
            network=config['model'],
            preprocess=replace(preprocess, window=window),
            threshold=threshold,
            augmentation=carried_on(mosaic),
            echoes=bool(mosaic.get('harbour_prob') and mosaic.get('rotated')),
        )
        arrays = {name: tensor.cpu().numpy() for name, tensor in weights.items()}
        run_folder(path.parent, training=True).write(path, model_bytes(description, arrays, path))
    except MMOrbitError as error:
        runner.logger.warning(f'No portable model is written. {error}')


def _chip_side(runner: Runner) -> int | None:
    """A model of radar chips knows its targets only at their size in a chip."""
    chips = runner.val_dataloader.dataset if runner.val_loop else None
    return chips.get_data_info(0)['width'] if isinstance(chips, GODataset | MSTARDataset) else None
