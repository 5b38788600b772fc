"""Keeps a run's record, and writes its report."""

import json
from pathlib import Path
from typing import Any

from mmdet.registry import HOOKS
from mmengine.config import Config
from mmengine.dist import master_only
from mmengine.hooks import Hook
from mmengine.runner import Runner

from mmorbit.engine.report.pictures import training_samples
from mmorbit.engine.report.scorecard import make_scorecard
from mmorbit.engine.run_files import CONFIG, RECORD, REPORT, run_folder
from mmorbit.evaluation.report import report_page
from mmorbit.evaluation.scores import summarize

REPORT_SECONDS = 3
CURVES = {
    'val_loss': 'validation loss',
    'score/AP50': 'AP50',
    'score/AP': 'AP',
    'score/mask_AP': 'mask AP',
    'score/rotated_AP50': 'rotated AP50',
    'score/rotated_AP': 'rotated AP',
}


def read_record(folder: Path) -> dict[str, Any]:
    """A run's `data` folder, `history`, `samples` and `best` scorecard; empty if it has none."""
    return json.loads((folder / RECORD).read_bytes()) if (folder / RECORD).exists() else {}


def own_metric(loop: Any) -> Any:
    return next((one for one in loop.evaluator.metrics if getattr(one, 'evaluations', 0)), None)


def scorecard_of(loop: Any, threshold: float, name: str) -> dict[str, Any] | None:
    if not (metric := own_metric(loop)):
        return None
    shown = metric.evaluations.get('mask_', metric.evaluations[''])
    card = make_scorecard(shown, loop.dataloader.dataset, metric.paths, threshold, name)
    if rotated := metric.evaluations.get('rotated_'):
        card['scores'] |= summarize(rotated, card['classes'])
    return card


@HOOKS.register_module()
class TrainingReportHook(Hook):
    """Leaves `report.html` on the best model, and `run_config.py`, which needs no other file."""

    priority = 'LOWEST'  # after an earlier run's results are set aside

    def before_train(self, runner: Runner) -> None:
        self.folder = Path(runner.work_dir)
        self.out = run_folder(self.folder, training=True)
        self.losses: list[float] = []
        if budget := getattr(runner.train_loop, 'budget', None):
            budget.closing_seconds += REPORT_SECONDS
        self._begin(runner)

    @master_only
    def _begin(self, runner: Runner) -> None:
        self.record = read_record(self.folder) if runner.iter else {}
        history = self.record.get('history', [])
        dataset = runner.train_dataloader.dataset
        self.record |= {
            'data': getattr(dataset, 'data_root', None),
            'other_data': getattr(dataset, 'other_roots', ()),
            'fold': getattr(getattr(dataset, 'label_options', None), 'fold', None),
            'history': [row for row in history if row['step'] <= runner.iter],
            'samples': training_samples(dataset),
        }
        config = Config(runner.cfg.to_dict())
        if config.get('resume'):  # with it set, mmdet's test.py would try to resume training
            config.resume, config.load_from = False, None
        self.out.write(self.folder / CONFIG, config.pretty_text.encode())

    def after_train_iter(
        self, runner: Runner, batch_idx: int, data_batch: Any = None, outputs: Any = None
    ) -> None:
        self.losses.append(outputs['loss'].item())

    def after_best_model(self, runner: Runner, threshold: float) -> None:
        self.record['best'] = scorecard_of(runner.val_loop, threshold, 'validation')

    @master_only
    def after_val_epoch(self, runner: Runner, metrics: Any = None) -> None:
        row: dict[str, float] = {'step': runner.iter}
        if self.losses:  # a start is validated before any step
            row['training loss'] = sum(self.losses) / len(self.losses)
        self.losses = []
        row |= {name: float(metrics[key]) for key, name in CURVES.items() if key in metrics}
        self.record['history'].append(row)
        self.out.write_json(self.folder / RECORD, self.record)

    @master_only
    def after_train(self, runner: Runner) -> None:
        self.out.write_json(self.folder / RECORD, self.record)
        title = f'Training: {self.folder.name}'
        self.out.write(
            self.folder / REPORT, report_page(title, self.record, self.record.get('best'))
        )
