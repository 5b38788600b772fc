"""Points a recipe at a user's folder."""

from collections.abc import Sequence
from dataclasses import asdict
from inspect import signature

import numpy as np
from mmengine.config import Config
from mmengine.dataset import BaseDataset

from mmorbit.autoconfig.loading import splits_of
from mmorbit.data.index import DatasetIndex, DataSource
from mmorbit.datasets import FolderDataset
from mmorbit.engine.access import dataset_of
from mmorbit.errors import MMOrbitError
from mmorbit.model_file.allowed import components_of
from mmorbit.model_file.portable import gives_masks
from mmorbit.model_file.preprocess import Preprocess, Steps

# These depend on the data, so they are replaced; a recipe's other steps are its augmentation.
FRAMING_STEPS = (
    'LoadImageFromFile', 'Radiometry', 'LoadAnnotations', 'RandomCrop',
    'Resize', 'RandomResize', 'Pad', 'PackDetInputs',
)  # fmt: skip
# These do their own framing, by the argument that has a field of `Preprocess` for its name.
VIEWS = {'RandomView': 'size', 'TargetCrop': 'scale', 'TargetMosaic': 'scale'}
META_KEYS = (
    'img_id', 'img_path', 'ori_shape', 'img_shape', 'scale_factor',
    'instances', 'window', 'core', 'scene_shape', 'scene_instances', 'upright',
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


def framing_for(size: int, masks: bool) -> Preprocess:
    """Mask models pad in their preprocessor: `Pad` lets a box lie wholly outside the image, and
    mmdet fails to paste that box's mask.
    """
    return Preprocess(size=(size, size), pad_size=None if masks else (size, size))


def use_folder(
    config: Config,
    source: DataSource,
    classes: Sequence[str],
    preprocess: Preprocess,
    test_split: str,
    stock: bool = False,
) -> None:
    """Replace the datasets, their metrics and the number of classes.

    A `stock` recipe keeps its whole training pipeline, which `resize_recipe` has fitted.
    """
    reading, framing = preprocess.reading(), preprocess.framing()
    config.pixel_spacing = preprocess.spacing
    masks, pack = predicts_masks(config), {'type': 'PackDetInputs', 'meta_keys': META_KEYS}
    labels = {'type': 'LoadAnnotations', 'with_mask': masks}
    steps = {
        'val': [*reading, labels, *framing, pack],  # the loss needs its labels resized too
        'test': [*reading, *framing, {'type': 'LoadAnnotations'}, pack],
    }
    if stock:
        steps['train'] = _read_as_ours(config, preprocess)
    elif config.get('train_dataloader'):
        outlines = {**labels, 'with_mask': True, 'poly2mask': masks}
        steps['train'] = [*reading, outlines, *_augmentation(config, preprocess), pack]
    for side in splits_of(config):
        dataset = {
            'type': 'FolderDataset',
            'data_root': str(source.root.resolve()),
            'other_roots': [str(root.resolve()) for root in source.others],
            'negatives': source.negatives and str(source.negatives.resolve()),
            'labels': asdict(source.labels),
            'metainfo': {'classes': tuple(classes)},
            'split': test_split if side == 'test' else side,
            'window': preprocess.window,
            'test_mode': side != 'train',
            'pipeline': steps[side],
        }
        holder = config[f'{side}_dataloader']
        while stock and side == 'train' and 'dataset' in holder.dataset:  # as YOLOX's mixing
            holder = holder.dataset
        holder.dataset = dataset
    config.setdefault('default_hooks', {})['scenes'] = {'type': 'SceneHook'}
    config.test_evaluator = {'type': 'MaskF1Metric' if masks else 'ClasswiseCocoMetric'}
    if config.get('val_dataloader'):
        config.val_evaluator = {**config.test_evaluator, 'choose_threshold': True}
    for part in components_of(config.model):
        if 'num_classes' in part:
            part['num_classes'] = len(classes)
    for name in HELPER_VARIABLES:
        config.pop(name, None)


def check_dataset_options(config: Config) -> None:
    """An option for the recipe's own dataset would reach the folder's as an unknown argument."""
    known = {'type', *signature(FolderDataset).parameters, *signature(BaseDataset).parameters}
    for side in splits_of(config):
        dataset = dataset_of(config, side)
        if dataset['type'] == 'FolderDataset' and (unknown := sorted(dataset.keys() - known)):
            raise MMOrbitError(f'The dataset of --data has no setting {unknown[0]}. Leave it out.')


def _augmentation(config: Config, preprocess: Preprocess) -> Steps:
    """That of the recipe, followed by the framing unless it does its own."""
    recipe = dataset_of(config, 'train')['pipeline']
    augmentation = [step for step in recipe if step['type'] not in FRAMING_STEPS]
    views = [step for step in augmentation if step['type'] in VIEWS]
    for view in views:
        if not (value := getattr(preprocess, name := VIEWS[view['type']])):
            raise MMOrbitError(
                f"The model sizes its images in a way that this recipe's {view['type']} cannot "
                'follow. Use the recipe that it was trained with.'
            )
        view[name] = np.max(value).item()
    return augmentation if views else augmentation + preprocess.framing()


def _read_as_ours(config: Config, preprocess: Preprocess) -> Steps:
    """Mends each training pipeline, and returns that of the dataset itself."""
    # Hue and saturation mean nothing in radar, whose floats this step would also spoil.
    optical = preprocess.rule and preprocess.rule.optical
    dropped = ('LoadImageFromFile',) if optical else ('LoadImageFromFile', 'YOLOXHSVRandomAug')
    for part in list(components_of([config.train_dataloader, config.get('custom_hooks')])):
        for key in part.keys() & {'pipeline', 'switch_pipeline'}:
            loads = part[key][0]['type'] == 'LoadImageFromFile'
            kept = [step for step in part[key] if step['type'] not in dropped]
            part[key] = (
                [{'type': 'LoadRaster'}, *preprocess.reading()[1:], *kept] if loads else kept
            )
    return dataset_of(config, 'train')['pipeline']


def predicts_masks(config: Config) -> bool:
    return gives_masks(config.model)


def require_outlines(index: DatasetIndex) -> None:
    for image in index.split('all'):
        if bare := [target for target in image.targets if not (target.outline or target.crowd)]:
            raise MMOrbitError(
                f'{image.file}: its {bare[0].label} has a box but no outline. Outline every '
                'target, or use a recipe that predicts boxes.'
            )
