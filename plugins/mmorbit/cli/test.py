"""Score a trained detector on its test set."""

import argparse
from pathlib import Path
from typing import TYPE_CHECKING, Any

from mmorbit.cli.data import source_from
from mmorbit.cli.shared import add_config_arguments, announce, config_from, running
from mmorbit.errors import MMOrbitError

if TYPE_CHECKING:
    from mmengine.config import Config

    from mmorbit.engine.trained import TrainedModel

COLUMNS = ('AP50', 'AP', 'mAP', 'mask_AP50', 'mask_AP')


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_config_arguments(parser)
    parser.add_argument(
        'checkpoint',
        nargs='?',
        type=Path,
        help='model.safetensors, a .pth file or a run folder (default: the work folder)',
    )
    parser.add_argument(
        '--split',
        choices=['test', 'val', 'train', 'all'],
        help='the images to score (default: the most held-out that the data has)',
    )
    parser.add_argument(
        '--out', type=Path, metavar='FILE.pkl', help='dump the predictions, as in mmdet'
    )
    parser.add_argument('--show', action='store_true', help='show each image in a window')
    parser.add_argument('--show-dir', help="also save mmdet's truth-and-prediction pictures")
    parser.add_argument('--wait-time', type=float, default=2, help='seconds for each window')
    parser.add_argument('--tta', action='store_true', help='merge with a mirrored view')


def run(options: argparse.Namespace) -> None:
    if options.out and options.out.suffix not in ('.pkl', '.pickle'):
        raise MMOrbitError(f'--out got {options.out}. Name a .pkl file.')
    config = config_from(options)
    from mmorbit.engine.run_files import sole_use
    from mmorbit.engine.trained import open_trained

    trained = open_trained(options.checkpoint or Path(config.work_dir))
    with sole_use(config.work_dir, 'test'):
        test(config, trained, options)


def test(config: Config, trained: TrainedModel, options: argparse.Namespace) -> None:
    from mmdet.engine.hooks.utils import trigger_visualization_hook
    from mmdet.evaluation import DumpDetResults

    from mmorbit.engine import DetectionPicturesHook
    from mmorbit.engine.access import bare_model
    from mmorbit.engine.report_hook import read_record, scorecard_of
    from mmorbit.engine.run_files import METRICS, PICTURES, REPORT, run_folder
    from mmorbit.evaluation.mask_metric import MODEL_THRESHOLD
    from mmorbit.evaluation.report import report_page
    from mmorbit.output_folder import OWN
    from mmorbit.recipes.testing import add_flipped_views, prepare_test

    out = run_folder(folder := Path(config.work_dir))
    out.check([folder / METRICS, folder / REPORT, *filter(None, [options.out])])
    dumped = folder / OWN / 'dump.pkl'
    prepare_test(config, trained, source_from(options), options.split, announce)
    if options.show or options.show_dir:
        trigger_visualization_hook(config, options)
    if options.tta:
        add_flipped_views(config)

    with running(config) as runner:
        model = bare_model(runner)
        dataset = runner.test_dataloader.dataset
        classes, split = dataset.metainfo['classes'], getattr(dataset, 'split', 'test')
        trained.load_into(model.module if options.tta else model, classes)
        runner.message_hub.update_info(MODEL_THRESHOLD, trained.threshold)
        runner.register_hook(DetectionPicturesHook(trained.threshold))
        if options.out:
            runner.test_evaluator.metrics.append(DumpDetResults(out_file_path=str(dumped)))
        announce(f'Testing on {split} images.')
        metrics = nest_by_class(runner.test())
    if runner.rank == 0:
        if options.out:
            with out.writing(options.out) as scratch:
                dumped.move(scratch)
        out.write_json(folder / METRICS, {'split': split, **metrics})
        scorecard = scorecard_of(runner.test_loop, trained.threshold, split)
        record = read_record(trained.path.parent)
        out.write(folder / REPORT, report_page(f'Test: {folder.resolve().name}', record, scorecard))
        print_scores(metrics)
        print(f'Wrote {REPORT}, {METRICS} and {PICTURES}/ to {config.work_dir}')


def nest_by_class(flat: dict[str, float]) -> dict[str, Any]:
    """`score/AP50` becomes `['AP50']`, and `score/AP50/T62` `['per_class']['T62']['AP50']`."""
    overall: dict[str, Any] = {}
    per_class: dict[str, dict[str, float]] = {}
    for key, value in flat.items():
        score, _, name = key.removeprefix('score/').partition('/')
        if score not in COLUMNS:
            overall[key.removeprefix('score/')] = value
        else:
            (per_class.setdefault(name, {}) if name else overall)[score] = value
    return {**overall, 'per_class': per_class}


def print_scores(metrics: dict[str, Any]) -> None:
    from rich.console import Console
    from rich.table import Column, Table

    console = Console(markup=False, emoji=False)
    if 'AP50' not in metrics:  # a stock metric, with its own names
        console.print(metrics)
        return
    columns = [name for name in COLUMNS if name in metrics]
    table = Table('class', *(Column(name, justify='right') for name in columns))
    for name, scores in [*metrics['per_class'].items(), ('all', metrics)]:
        table.add_row(name, *(f'{scores[key]:.2f}' if key in scores else '' for key in columns))
    console.print(table)
    if 'F1' in metrics:
        rates = ', '.join(f'{key} {metrics[key]:.3f}' for key in ('precision', 'recall', 'F1'))
        print(f'Masks, at the threshold {metrics["threshold"]:.2f}: {rates}')
