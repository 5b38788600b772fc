"""A recipe and data, as a checked and fitted config for training."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from mmengine.config import Config

from mmorbit.engine.export import dataset_of
from mmorbit.engine.trained import open_trained
from mmorbit.fitting.anchors import AnchorLayout, coverage, fit_layout
from mmorbit.fitting.framing import boxes_at_input, fit_input_size, needs_windows, window_side
from mmorbit.fitting.scale import WINDOW, fit_scale, fit_zoom
from mmorbit.fitting.spacing import window_spacing
from mmorbit.fitting.symmetry import label_offset, sample_patches, shadow_side
from mmorbit.imagery.radiometry import Rule, rule_of
from mmorbit.labels.records import LabelledImage
from mmorbit.recipes import anchors, folder
from mmorbit.recipes.loading import as_folder, use_mstar
from mmorbit.survey import DataSource, cached_survey
from mmorbit.survey.classes import class_key
from mmorbit.survey.imagery import choose_rule
from mmorbit.survey.summary import check_trainable, short_summary
from mmorbit.weights.portable import keeps_scale

POOR_COVERAGE = 0.8
MOST_DECAY_FACTOR = 10
Say = Callable[[str], None]


def prepare_training(
    config: Config, source: DataSource | None, start: Path | None, fit: bool | None, say: Say
) -> None:
    """`start` is a model to fine-tune. With `fit` None, the recipe's `fit_anchors` decides."""
    recipe_fits = config.pop('fit_anchors', False)
    magnification = config.pop('magnification', 1)
    ample_targets, transfer_rate = config.pop('ample_targets', 0), config.pop('transfer_rate', 1)
    described = None
    if start:
        trained = open_trained(start)
        start, described = trained.path, trained.description
    if not start and not config.get('resume') and Path(config.get('load_from') or '').is_file():
        start, config.load_from = Path(config.load_from), None  # mmengine cannot open its own files
    if start:
        config.model.backbone.init_cfg = None
        hook = {'type': 'FineTuneHook', 'source': str(start.absolute())}
        config.custom_hooks = [*config.get('custom_hooks', []), hook]
    if not source or use_mstar(config, source):
        if recipe_fits if fit is None else fit:
            boxes = anchors.sampled_boxes(config)
            _fit_anchors(config, lambda size: boxes, anchors.layout_of(config).input_size, say)
        return

    steps = described.preprocessing if described else dataset_of(config, 'test')['pipeline']
    source = as_folder(source, steps)
    survey = cached_survey(source.root, source.labels, source.negatives)
    rule = choose_rule(survey, source.units, source.band, rule_of(steps))
    check_trainable(survey)
    survey.raise_errors()
    say(short_summary(survey, rule))
    if described:  # its head is only of use with its own anchors
        config.model = described.network
        if set(map(class_key, described.classes)).isdisjoint(map(class_key, survey.classes)):
            config.optim_wrapper.optimizer.lr *= transfer_rate
    if masks := folder.predicts_masks(config):
        folder.require_outlines(survey)

    images = survey.split('train')
    if ample_targets and not start:  # decay would undo what a start has learnt
        scarcity = ample_targets / sum(len(image.targets) for image in images)
        config.optim_wrapper.optimizer.weight_decay *= min(max(scarcity, 1), MOST_DECAY_FACTOR)
    if keeps_scale(steps) and not fit:
        framing, window = _frame_by_factor(config, images, rule, magnification, say)
    else:
        refit = (recipe_fits and not described) if fit is None else fit
        size, window = _frame_by_size(config, images, refit, say)
        framing = folder.framing_for(round(magnification * size) if masks else size, masks)
    # A photograph's subject fills the frame, however many pixels the next one has.
    whole = masks and rule.optical and not any(needs_windows(one.extent, window) for one in images)
    if not whole:
        config.pixel_spacing = window_spacing(images, window, keeps_scale(framing))
    split = folder.default_test_split(survey, trained_on_it=True)
    folder.use_folder(
        config, source, survey.classes, rule, framing, None if whole else window, split
    )


def _frame_by_factor(
    config: Config, images: Sequence[LabelledImage], rule: Rule, magnification: float, say: Say
) -> tuple[folder.Steps, int]:
    """The framing steps, and the side of a window."""
    scale = magnification * fit_scale(images)
    if scale != 1:
        say(f'Images are resized by {scale:g}, to suit the size of their targets.')
    for step in dataset_of(config, 'train')['pipeline']:
        if step['type'] == 'TargetMosaic':
            _fit_mosaic(step, images, rule, say)
    return [{'type': 'Resize', 'scale_factor': scale, 'keep_ratio': True}], round(WINDOW / scale)


def _fit_mosaic(
    step: dict[str, Any], images: Sequence[LabelledImage], rule: Rule, say: Say
) -> None:
    patches = sample_patches(images, rule)
    step.setdefault('zoom', fit_zoom(images))
    if side := step.setdefault('shadows', shadow_side(patches)):
        say(f'Shadows fall to the {side} throughout, so the model will expect them there.')
    else:
        step.setdefault('label_offset', label_offset(patches))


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
