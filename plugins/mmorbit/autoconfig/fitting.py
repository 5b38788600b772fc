"""A recipe and data, as a checked and fitted config for training."""

import math
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from mmengine.config import Config

from mmorbit.autoconfig import anchors, fine_tuning, folder, rotated, stock
from mmorbit.autoconfig.loading import as_folder, use_mstar
from mmorbit.autoconfig.options import Options
from mmorbit.data.fitting.framing import SIZE_STEP, boxes_at_input, fit_input_size, window_side
from mmorbit.data.fitting.scale import WINDOW, fit_scale, fit_zoom, longest, shadows_context
from mmorbit.data.fitting.spacing import window_spacing
from mmorbit.data.fitting.symmetry import label_offset, sample_patches, shadow_side
from mmorbit.data.index import DataSource
from mmorbit.data.rule import choose_rule
from mmorbit.data.summary import check_trainable, short_summary
from mmorbit.engine.access import dataset_of, preprocess_of
from mmorbit.io.radiometry import Rule
from mmorbit.model_file.portable import ModelDescription
from mmorbit.model_file.preprocess import Preprocess
from mmorbit.ops.anchors import AnchorLayout, coverage, fit_layout
from mmorbit.ops.tiling import needs_windows
from mmorbit.structures import LabelledImage
from mmorbit.transforms.target_mosaic import ANY_SIDE, MOSAIC_SIDE

POOR_COVERAGE = 0.8
MAX_MISFIT = 2.5  # between the factor that suits the data and that of a start
MAX_DECAY_FACTOR = 10
Say = Callable[[str], None]


def fit_recipe(
    config: Config,
    options: Options,
    source: DataSource | None,
    start: ModelDescription | None,
    fit: bool | None,
    say: Say,
) -> None:
    """`start` is of a model to fine-tune. With `fit` None, the recipe's `fit_anchors` decides."""
    recipe_fits = config.pop('fit_anchors', False)
    magnification = config.pop('magnification', 1)
    ample_targets, transfer_rate = config.pop('ample_targets', 0), config.pop('transfer_rate', 1)
    if not source or use_mstar(config, source):
        if recipe_fits if fit is None else fit:
            boxes = anchors.sampled_boxes(config)
            _fit_anchors(config, lambda size: boxes, anchors.layout_of(config).input_size, say)
        return

    given = start.preprocess if start else preprocess_of(config)
    source = as_folder(source, given)
    index = source.index()
    rule = choose_rule(index, source.units, source.band, given.rule)
    check_trainable(index)
    index.raise_errors()
    say(short_summary(index, rule))
    images, is_stock = index.split('train'), stock.is_stock(config)
    targets = sum(len(image.targets) for image in images)
    familiar = start if start and fine_tuning.shares_classes(start, index.classes) else None
    wants_angles = rotated.is_rotated(config)
    refiner = config.model.get('bbox_head', {}).get('refiner')
    if is_stock:
        stock.fit_load(config, options, len(images), say)
    if start:  # its head is only of use with its own anchors
        config.model = start.network
        (config.model.get('test_cfg') or {}).pop('scales', None)  # it learns the data's own scale
    untrained = wants_angles and not rotated.is_rotated(config)  # a part that the start lacks
    if refiner and 'refiner' not in config.model.get('bbox_head', {}):
        rotated.add_refiner(config, refiner)
        untrained = True
    elif not refiner and 'refiner' in config.model.get('bbox_head', {}):
        fine_tuning.spare_refiner(config)
    if wants_angles or rotated.is_rotated(config):
        rotated.fit_boxes(config, images, wants_angles, index.root)
    if familiar and not untrained:
        fine_tuning.go_gently(config, targets)
    elif start and not familiar:
        config.optim_wrapper.optimizer.lr *= transfer_rate
    elif ample_targets and not fine_tuning.hook_in(config):  # decay would undo what a start knows
        factor = min(max(ample_targets / targets, 1), MAX_DECAY_FACTOR)
        config.optim_wrapper.optimizer.weight_decay *= factor
    if masks := folder.predicts_masks(config):
        folder.require_outlines(index)

    if given.scale and not fit:
        framing, window = _frame_by_factor(config, images, rule, magnification, familiar, say)
    else:
        refit = (recipe_fits and not start) if fit is None else fit
        size, window = _frame_by_size(config, images, refit, say)
        size = round(magnification * size) if masks else size
        framing = stock.resize_recipe(config, size) if is_stock else folder.framing_for(size, masks)
    # A photograph's subject fills the frame, however many pixels the next one has.
    whole = masks and rule.optical and not any(needs_windows(one.extent, window) for one in images)
    preprocess = replace(framing, rule=rule)
    if not whole:
        spacing = window_spacing(images, window, bool(framing.scale))
        preprocess = replace(preprocess, window=window, spacing=spacing)
    split = index.test_split(trained_on=True)
    folder.use_folder(config, source, index.classes, preprocess, split, is_stock)


def _frame_by_factor(
    config: Config,
    images: Sequence[LabelledImage],
    rule: Rule,
    magnification: float,
    familiar: ModelDescription | None,
    say: Say,
) -> tuple[Preprocess, int]:
    """The framing, and the side of a window. A `familiar` start keeps its own, if it can."""
    scale, own = fit_scale(images), familiar and familiar.preprocess.scale
    if own and 1 / MAX_MISFIT < own / scale < MAX_MISFIT:
        scale = own
    if (scale := scale * magnification) != 1:
        say(f'Images are resized by {scale:g}, to suit the size of their targets.')
    for step in dataset_of(config, 'train')['pipeline']:
        if step['type'] == 'TargetMosaic':
            step.update((familiar.augmentation if familiar else {}) | step)
            _fit_mosaic(step, images, rule, say)
            if step['shadows']:
                step.setdefault('context', shadows_context(images, scale))
            _hold_whole(config, step, scale * longest(images), say)
    return Preprocess(scale=scale), round(WINDOW / scale)


def _fit_mosaic(
    step: dict[str, Any], images: Sequence[LabelledImage], rule: Rule, say: Say
) -> None:
    patches = sample_patches(images, rule)
    step.setdefault('zoom', fit_zoom(images))
    if (shadows := step.setdefault('shadows', shadow_side(patches) and ANY_SIDE)) == ANY_SIDE:
        say('Shadows fall one way, so tiles are turned for a radar that looks from any side.')
    elif shadows:
        say(f'The model will expect shadows to fall to the {shadows}.')
    else:  # beside a shadow, an echo is truly off its target's centre
        step.setdefault('label_offset', label_offset(patches))


def _hold_whole(config: Config, mosaic: dict[str, Any], length: float, say: Say) -> None:
    """Enlarge the squares for the longest target, with fewer to a step."""
    side = min(SIZE_STEP * math.ceil(length / SIZE_STEP + 0.5), WINDOW)
    if 'side' in mosaic or side <= MOSAIC_SIDE:
        return
    loader, mosaic['side'] = config.train_dataloader, side
    batch = max(round(loader.batch_size * (MOSAIC_SIDE / side) ** 2), 1)
    if 'samples' in loader.sampler:
        loader.sampler.samples = loader.sampler.samples * batch // loader.batch_size
    loader.batch_size = batch
    say(f'A step sees {batch} square(s) of {side} px, to hold the longest target whole.')


def _frame_by_size(
    config: Config, images: Sequence[LabelledImage], refit: bool, say: Say
) -> tuple[int, int]:
    """The sides of the input and of a window."""
    size = anchors.generator_of(config).get('input_size') or fit_input_size(images)
    if refit:
        size = fit_input_size(images)
        _fit_anchors(config, lambda size: boxes_at_input(images, size), size, say)
    elif anchors.can_fit(config):
        layout = anchors.layout_of(config)
        size = layout.input_size
        reached = coverage(boxes_at_input(images, size), layout)
        advice = ' Pass --fit-anchors to reach more.' if reached < POOR_COVERAGE else ''
        say(f'Anchors reach {_reach(reached, layout)}.{advice}')
    window = window_side(images, size)
    if window > size:
        say(f'Large images are read in windows of {window} px, to hold their targets whole.')
    return size, window


def _fit_anchors(
    config: Config, boxes_at: Callable[[int], np.ndarray], size: int, say: Say
) -> None:
    layouts = anchors.layout_of(config), fit_layout(boxes_at(size), size)
    before, after = (_reach(coverage(boxes_at(one.input_size), one), one) for one in layouts)
    anchors.apply_layout(config, layouts[1])
    say(f'Anchors reach {before} before fitting, and {after} after.')


def _reach(share: float, layout: AnchorLayout) -> str:
    return f'{share:.1%} of targets ({layout.input_size} px input, {len(layout.maps)} maps)'
