"""Turns a recipe of upright boxes into one of rotated boxes."""

from collections.abc import Sequence
from typing import Any

from mmengine.config import Config

from mmorbit.errors import MMOrbitError
from mmorbit.model_file.allowed import components_of
from mmorbit.structures import LabelledImage

HEAD, REFINING_HEAD = 'RotatedCentreHead', 'RefiningCentreHead'


def _head_of(config: Config) -> str | None:
    return config.model.get('bbox_head', {}).get('type')


def is_rotated(config: Config) -> bool:
    return _head_of(config) in (HEAD, REFINING_HEAD)


def use_rotated_boxes(config: Config) -> None:
    if _head_of(config) == 'CentreHead':
        config.model.bbox_head.type = HEAD
    elif not is_rotated(config):
        raise MMOrbitError('--rotated needs a model with a CentreHead. Train sar_fast.')
    for part in components_of(config.train_dataloader):
        if part.get('type') == 'TargetMosaic':
            part['rotated'] = True
    if (keeping := config.default_hooks.get('checkpoint') or {}).get('monitor') == 'score/AP':
        keeping['monitor'] = 'score/rotated_AP'


def fit_boxes(config: Config, images: Sequence[LabelledImage], wanted: bool, root: object) -> None:
    """A start of rotated boxes stays so, if the labels have angles."""
    if any(target.outline for image in images for target in image.targets):
        use_rotated_boxes(config)
    elif wanted or _head_of(config) == REFINING_HEAD:
        raise MMOrbitError(
            f'{root} has upright boxes only. Label rotated boxes or outlines, or train a model '
            'of upright boxes.'
        )
    else:
        config.model.bbox_head.type = 'CentreHead'


def add_refiner(config: Config, refiner: dict[str, Any]) -> None:
    use_rotated_boxes(config)
    config.model.type = 'RefiningDetector'
    config.model.bbox_head.update(type=REFINING_HEAD, refiner=refiner)
