"""Points a recipe at a user's folder."""

from collections.abc import Iterator, Sequence
from dataclasses import asdict
from typing import Any

import numpy as np
from mmengine.config import Config

from mmorbit.engine.export import dataset_of
from mmorbit.errors import MMOrbitError
from mmorbit.imagery.radiometry import Rule
from mmorbit.survey import DataSource, Survey

# These depend on the data, so they are replaced; a recipe's other steps are its augmentation.
FRAMING_STEPS = (
    'LoadImageFromFile', 'Radiometry', 'LoadAnnotations', 'RandomCrop',
    'Resize', 'RandomResize', 'Pad', 'PackDetInputs',
)  # fmt: skip
# These do their own framing: each one's argument, and the argument of `Resize` that it follows.
VIEWS = {
    'RandomView': ('size', 'scale'),
    'TargetCrop': ('scale', 'scale_factor'),
    'TargetMosaic': ('scale', 'scale_factor'),
}
META_KEYS = (
    'img_id', 'img_path', 'ori_shape', 'img_shape', 'scale_factor',
    'instances', 'window', 'core', 'scene_shape', 'scene_instances',
)  # fmt: skip
HELPER_VARIABLES = (
    'load',
    'labels',
    'resize',
    'pack',
    'dataset',
    'train_pipeline',
    'test_pipeline',
)

Steps = list[dict[str, Any]]


def framing_for(size: int, masks: bool) -> Steps:
    """Mask models pad in their preprocessor: `Pad` lets a box lie wholly outside the image, and
    mmdet fails to paste that box's mask.
    """
    resize = {'type': 'Resize', 'scale': (size, size), 'keep_ratio': True}
    return [resize] if masks else [resize, {'type': 'Pad', 'size': (size, size)}]


def use_folder(
    config: Config,
    source: DataSource,
    classes: Sequence[str],
    rule: Rule,
    framing: Steps,
    window: int | None,
    test_split: str,
) -> None:
    """Replace the datasets, their metrics and the number of classes."""
    reading = [
        {'type': 'LoadImageFromFile', 'color_type': 'unchanged'},
        {'type': 'Radiometry', **asdict(rule)},
    ]
    masks = predicts_masks(config)
    labels = {'type': 'LoadAnnotations', 'with_mask': masks}
    outlines = {**labels, 'with_mask': True, 'poly2mask': masks}
    recipe = dataset_of(config, 'train')['pipeline']
    augmentation = [step for step in recipe if step['type'] not in FRAMING_STEPS]
    views = [step for step in augmentation if step['type'] in VIEWS]
    for view in views:
        own, resizing = VIEWS[view['type']]
        if resizing not in framing[0]:
            raise MMOrbitError(
                f"The model sizes its images in a way that this recipe's {view['type']} cannot "
                'follow. Use the recipe that it was trained with.'
            )
        view[own] = np.max(framing[0][resizing]).item()
    steps = {
        'train': [*reading, outlines, *augmentation, *([] if views else framing)],
        'val': [*reading, labels, *framing],  # the loss needs its labels resized with the image
        'test': [*reading, *framing, {'type': 'LoadAnnotations'}],
    }
    for side, pipeline in steps.items():
        config[f'{side}_dataloader'].dataset = {
            'type': 'FolderDataset',
            'data_root': str(source.root.resolve()),
            'negatives': source.negatives and str(source.negatives.resolve()),
            'labels': asdict(source.labels),
            'metainfo': {'classes': tuple(classes)},
            'split': test_split if side == 'test' else side,
            'window': window,
            'test_mode': side != 'train',
            'pipeline': [*pipeline, {'type': 'PackDetInputs', 'meta_keys': META_KEYS}],
        }
    config.test_evaluator = {'type': 'MaskF1Metric' if masks else 'ClasswiseCocoMetric'}
    config.val_evaluator = {**config.test_evaluator, 'choose_threshold': True}
    for part in _parts(config.model):
        if 'num_classes' in part:
            part['num_classes'] = len(classes)
    for name in HELPER_VARIABLES:
        config.pop(name, None)


def predicts_masks(config: Config) -> bool:
    return any(part.get('mask_head') for part in _parts(config.model))


def require_outlines(survey: Survey) -> None:
    for image in survey.split('all'):
        if bare := [target for target in image.targets if not (target.outline or target.crowd)]:
            raise MMOrbitError(
                f'{image.file}: its {bare[0].label} has a box but no outline. Outline every '
                'target, or use a recipe that predicts boxes.'
            )


def default_test_split(survey: Survey, trained_on_it: bool) -> str:
    """Its own test images; else its validation images; else, if the model never saw it, all."""
    if survey.split('test'):
        return 'test'
    return 'val' if trained_on_it or 'val' in survey.own_splits else 'all'


def _parts(node: Any) -> Iterator[dict[str, Any]]:
    if isinstance(node, dict):
        yield node
        node = list(node.values())
    if isinstance(node, list | tuple):
        for child in node:
            yield from _parts(child)
