"""Runs a config that is ready, with progress shown and a report left."""

import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from mmdet.evaluation import DumpDetResults
from mmdet.registry import RUNNERS
from mmengine.config import Config
from mmengine.runner import Runner

from mmorbit.compat.distributed import end_launch, prepare_launch
from mmorbit.compat.requirements import ignore_stack_warnings
from mmorbit.data.subsets import folders_at, named_subsets
from mmorbit.datasets import FolderDataset
from mmorbit.engine.access import bare_model
from mmorbit.engine.loop import BudgetedTrainLoop
from mmorbit.engine.metrics.masks import MODEL_THRESHOLD
from mmorbit.engine.pictures import DetectionPicturesHook
from mmorbit.engine.progress import ProgressHook
from mmorbit.engine.quiet_runner import QuietRunner
from mmorbit.engine.report_hook import TrainingReportHook, own_metric, read_record, scorecard_of
from mmorbit.engine.run_files import LAST, METRICS, REPORT, run_folder
from mmorbit.engine.scenes import SceneHook
from mmorbit.engine.trained import TrainedModel, open_trained
from mmorbit.errors import MMOrbitError
from mmorbit.evaluation.report import report_page
from mmorbit.evaluation.scores import CLASS_SCORES
from mmorbit.evaluation.summary import full_summary
from mmorbit.output_folder import OWN


def run_training(
    config: Config, started: float, say: Callable[[str], None]
) -> tuple[int, dict[str, float]]:
    """The steps in all, and the best validation scores. A time limit runs from `started`."""
    with _running(config) as runner:
        say(f'Training. The full log is in {runner.log_dir}')
        runner.register_hook(TrainingReportHook())
        if isinstance(runner.train_loop, BudgetedTrainLoop):
            runner.train_loop.budget.started = started
        if config.get('resume') and config.get('load_from'):  # mmengine would only log a misfit
            classes = runner.train_dataloader.dataset.metainfo['classes']
            open_trained(Path(config.load_from)).load_into(bare_model(runner), classes)
        try:
            runner.train()
        except KeyboardInterrupt:
            if (last := Path(config.work_dir, LAST)).exists():
                raise KeyboardInterrupt(
                    f'To go on from {last}, repeat the command with --resume.'
                ) from None
            raise
    return runner.iter, (read_record(Path(config.work_dir)).get('best') or {}).get('scores', {})


def run_test(
    config: Config,
    trained: TrainedModel,
    dump: Path | None,
    lists: Sequence[Path],
    say: Callable[[str], None],
) -> dict[str, Any]:
    """What `metrics.json` holds. `dump` is a file for mmdet's pickled predictions.

    `lists` name the images of subsets.
    """
    out = run_folder(folder := Path(config.work_dir))
    out.check([folder / METRICS, folder / REPORT, *filter(None, [dump])])
    dumped = folder / OWN / 'dump.pkl'
    with _running(config) as runner:
        model, dataset = bare_model(runner), runner.test_dataloader.dataset
        classes, split = dataset.metainfo['classes'], getattr(dataset, 'split', 'test')
        trained.load_into(getattr(model, 'module', model), classes)  # within any merger of views
        runner.message_hub.update_info(MODEL_THRESHOLD, trained.threshold)
        runner.register_hook(DetectionPicturesHook(trained.threshold))
        if dump:
            runner.test_evaluator.metrics.append(DumpDetResults(out_file_path=str(dumped)))
        subsets = _subsets_of(dataset, lists)
        say(f'Testing on {split} images.')
        metrics = {'split': split, **_nested_by_class(runner.test())}
    if runner.rank == 0:
        if metric := own_metric(runner.test_loop):
            summary = full_summary(metric.evaluations, classes, subsets)
            for name, scores in summary.pop('per_class').items():
                metrics['per_class'][name] = scores | metrics['per_class'].get(name, {})
            metrics = summary | metrics
        if dump:
            with out.writing(dump) as scratch:
                dumped.move(scratch)
        out.write_json(folder / METRICS, metrics)
        scorecard = scorecard_of(runner.test_loop, trained.threshold, split)
        title, record = f'Test: {folder.resolve().name}', read_record(trained.path.parent)
        out.write(folder / REPORT, report_page(title, record, scorecard))
    return metrics


def _subsets_of(dataset: Any, lists: Sequence[Path]) -> dict[str, set[int]]:
    if not isinstance(dataset, FolderDataset):
        if lists:
            raise MMOrbitError('--subset names images of a labelled folder. Add --data.')
        return {}
    folders = folders_at([dataset.data_root, *dataset.other_roots], dataset.label_options)
    files = dict(enumerate(scene.image.file for scene in dataset.scenes))
    return named_subsets(folders, dataset.split, files, lists)


@contextmanager
def _running(config: Config) -> Iterator[Runner]:
    with warnings.catch_warnings():
        ignore_stack_warnings()
        prepare_launch(config)
        runner = RUNNERS.build(config) if 'runner_type' in config else QuietRunner.from_cfg(config)
        if not any(isinstance(hook, SceneHook) for hook in runner.hooks):
            runner.register_hook(SceneHook())
        runner.register_hook(progress := ProgressHook())
        try:
            yield runner
        finally:
            progress.status.close()
        end_launch(runner)


def _nested_by_class(flat: dict[str, float]) -> dict[str, Any]:
    """`score/AP50` becomes `['AP50']`, and `score/AP50/T62` `['per_class']['T62']['AP50']`."""
    overall: dict[str, Any] = {}
    per_class: dict[str, dict[str, float]] = {}
    for key, value in flat.items():
        score, _, name = key.removeprefix('score/').partition('/')
        if score not in CLASS_SCORES:
            overall[key.removeprefix('score/')] = value
        else:
            (per_class.setdefault(name, {}) if name else overall)[score] = value
    return {**overall, 'per_class': per_class}
