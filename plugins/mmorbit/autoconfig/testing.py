"""Pairs a config's test data with a trained model."""

import ast
from argparse import Namespace
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import Any

from mmdet.engine.hooks.utils import trigger_visualization_hook
from mmengine.config import Config

from mmorbit.autoconfig import folder, rotated
from mmorbit.autoconfig.loading import as_folder, load_recipe, use_mstar
from mmorbit.autoconfig.options import Options
from mmorbit.data.classes import part_colours
from mmorbit.data.fitting.scale import WINDOW
from mmorbit.data.index import DataSource
from mmorbit.data.rule import choose_rule
from mmorbit.data.summary import short_summary
from mmorbit.engine.access import dataset_of, preprocess_of
from mmorbit.engine.export import BOOKKEEPING_STEPS
from mmorbit.engine.report_hook import read_record
from mmorbit.engine.run_files import CONFIG, holds_a_run
from mmorbit.engine.trained import TrainedModel
from mmorbit.errors import MMOrbitError
from mmorbit.io.radiometry import Rule
from mmorbit.model_file.portable import MAX_PEAKS
from mmorbit.shipped import configs_folder, shipped_models

OWN_DATASETS = ('FolderDataset', 'GODataset', 'MSTARDataset', 'SpacecraftDataset')
DATASET_SETTINGS = {
    'type', 'data_root', 'negatives', 'labels', 'metainfo', 'split', 'window', 'test_mode', 'seed',
    'train_images', 'test_images', 'train_depression', 'test_depression', 'per_class', 'draw',
    'other_roots', 'split_by', 'spacecraft', 'views', 'size', 'paper', 'models', 'model_views',
}  # fmt: skip


def config_of_run(
    trained: TrainedModel,
    has_data: bool,
    options: dict[str, Any],
    work_dir: str | PathLike[str] | None,
) -> tuple[Config, Options]:
    """A config for a model alone. Unless it `has_data`, that is of the run that it lies in."""
    run, described = trained.path.parent, trained.description
    if not described:
        raise MMOrbitError(
            f"{trained.path} holds only weights. Name its config too: the run's {CONFIG}."
        )
    shipped = trained.path in shipped_models().values()
    default = Path('work_dirs', trained.path.stem) if shipped or not holds_a_run(run) else run
    config, _ = load_recipe(str(configs_folder() / '_base_/runtime.py'), {}, work_dir or default)
    dataset = _stored_dataset(run / CONFIG)
    if dataset.get('type') not in OWN_DATASETS:
        if not has_data:
            raise MMOrbitError(f'{trained.path} does not say where its data is. Pass --data.')
        dataset = {'type': 'FolderDataset'}
    dataset['pipeline'] = [
        {'type': 'LoadAnnotations'},
        {'type': 'PackDetInputs', 'meta_keys': folder.META_KEYS},
    ]
    sampler = {'type': 'DefaultSampler', 'shuffle': False}
    config.test_dataloader = {'sampler': sampler, 'dataset': dataset}
    config.model, config.val_cfg, config.val_evaluator = described.network, None, None
    if folder.predicts_masks(config):
        config.test_evaluator = {'type': 'MaskF1Metric'}
    return config, Options(config, options)


def _stored_dataset(path: Path) -> dict[str, Any]:
    """It is read as plain values and never run, since a run folder may be someone else's."""

    def value_of(node: ast.expr) -> Any:
        match node:
            case ast.Call(func=ast.Name('dict'), args=[], keywords=entries):
                return {one.arg: value_of(one.value) for one in entries if one.arg != 'pipeline'}
        return ast.literal_eval(node)

    with suppress(OSError, SyntaxError, ValueError, LookupError, TypeError):
        for statement in ast.parse(path.read_bytes()).body:
            match statement:
                case ast.Assign(targets=[ast.Name('test_dataloader')], value=loader):
                    dataset = value_of(loader)['dataset']
                    return {key: dataset[key] for key in dataset.keys() & DATASET_SETTINGS}
    return {}


def prepare_test(
    config: Config,
    options: Options,
    trained: TrainedModel,
    source: DataSource | None,
    split: str | None,
    say: Callable[[str], None],
) -> None:
    """A portable model's network and preprocessing replace the config's."""
    config.load_from, config.resume = None, False
    hooks = config.get('custom_hooks') or []  # this one would build the training set
    config.custom_hooks = [hook for hook in hooks if 'EarlyStopping' not in str(hook['type'])]
    if described := trained.description:
        dataset, preprocess = dataset_of(config, 'test'), described.preprocess
        config.model, config.pixel_spacing = described.network, preprocess.spacing
        bookkeeping = [step for step in dataset['pipeline'] if step['type'] in BOOKKEEPING_STEPS]
        dataset['pipeline'] = preprocess.reading() + preprocess.framing() + bookkeeping
    if source and not use_mstar(config, source):
        _test_on_folder(config, trained, source, say)
    options.restore(
        config, required=False, within=('model', 'test_', 'default_hooks', 'pixel_spacing')
    )
    folder.check_dataset_options(config)
    if split:
        dataset_of(config, 'test')['split'] = split


def _test_on_folder(
    config: Config, trained: TrainedModel, source: DataSource, say: Callable[[str], None]
) -> None:
    dataset = dataset_of(config, 'test')
    if not trained.description and dataset['type'] != 'FolderDataset':
        raise MMOrbitError(
            f'{trained.path} does not say how it reads images. Test model.safetensors, or give '
            "the run's run_config.py as the config."
        )
    given = trained.description.preprocess if trained.description else preprocess_of(config)
    source = as_folder(source, given)
    record = read_record(trained.path.parent)
    roots = {str(root.resolve()) for root in (source.root, *source.others)}
    trained_on = not roots.isdisjoint([record.get('data'), *record.get('other_data', ())])
    if trained_on and not source.labels.fold:  # or it would be scored on images that it learnt
        source = replace(source, labels=replace(source.labels, fold=record.get('fold')))
    index = source.index()
    # A model of the built-in sets has no rule: it saw 8-bit pictures as they are.
    as_they_are = Rule(optical=all(probe.plain or probe.error for probe in index.probes.values()))
    rule = choose_rule(index, source.units, source.band, given.rule or as_they_are)
    index.raise_errors()
    say(short_summary(index, rule))
    split = index.test_split(trained_on)
    classes = trained.classes or dataset['metainfo']['classes']
    if colours := part_colours(index.classes, classes):
        meanings = ', '.join(f'{colour} as {name}' for colour, name in colours.items())
        say(f"The masks' colours are read so: {meanings}. A labelmap.txt would name them.")
    if masks := folder.predicts_masks(config):
        folder.require_outlines(index)
    window = given.window or (None if masks else max(given.size or [WINDOW]))
    config.update(
        dict.fromkeys(('train_dataloader', 'train_cfg', 'optim_wrapper', 'param_scheduler'))
    )
    folder.use_folder(config, source, classes, replace(given, rule=rule, window=window), split)


def add_pictures(config: Config, show: bool, show_dir: str | None, wait_time: float) -> None:
    trigger_visualization_hook(config, Namespace(show=show, show_dir=show_dir, wait_time=wait_time))


def add_flipped_views(config: Config) -> None:
    """Test-time augmentation: the config's own `tta_pipeline`, or else a mirror image."""
    if folder.predicts_masks(config) or rotated.is_rotated(config):
        raise MMOrbitError('mmdet merges views of upright boxes only. Leave out --tta.')
    dataset = dataset_of(config, 'test')
    *steps, pack = dataset['pipeline']
    keys = pack.get('meta_keys', ('img_id', 'img_path', 'ori_shape', 'img_shape', 'scale_factor'))
    views = [
        [{'type': 'RandomFlip', 'prob': prob} for prob in (0.0, 1.0)],
        [{**pack, 'meta_keys': (*keys, 'flip', 'flip_direction')}],
    ]
    # mmdet undoes a flip about the image's own width, so any padding has to follow it.
    before = [step for step in steps if step['type'] != 'Pad']
    views[1:1] = [[step] for step in steps if step['type'] == 'Pad']
    mirrored = [*before, {'type': 'TestTimeAug', 'transforms': views}]
    own = dataset['type'] != 'FolderDataset' and config.get('tta_pipeline')  # it reads by OpenCV
    dataset['pipeline'] = own or mirrored
    limits = config.model.get('test_cfg') or {}
    merging = {'nms': {'type': 'nms', 'iou_threshold': 0.55}, 'max_per_img': MAX_PEAKS}
    merger = {'type': 'DetTTAModel', 'tta_cfg': merging | limits.get('rcnn', limits)}
    config.model = {**config.get('tta_model', merger), 'module': config.model}
