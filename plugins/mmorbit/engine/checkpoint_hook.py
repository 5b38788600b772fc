"""A run's files: where to resume from, and its best model."""

import math
import time
import uuid
from pathlib import Path
from typing import Any, Literal

from mmdet.registry import HOOKS
from mmengine.dist import master_only
from mmengine.hooks import Hook
from mmengine.runner import Runner

from mmorbit.compat.checkpoints import RESUMED_PREFIX, make_plain, read_checkpoint
from mmorbit.engine.export import export_model
from mmorbit.engine.metrics.masks import MODEL_THRESHOLD
from mmorbit.engine.run_files import BEST, LAST, PICTURES, POINTER, PORTABLE, RESULTS, holds_a_run
from mmorbit.errors import MMOrbitError
from mmorbit.evaluation.scores import DEFAULT_THRESHOLD
from mmorbit.storage import atomic_path

RUN_ID = f'{RESUMED_PREFIX}run_id'
AP_BY_CHANCE = 15  # of a lone target, which gains 10 by passing one more IoU threshold


@HOOKS.register_module()
class RunCheckpointHook(Hook):
    """Writes `last.pth` after each epoch, and `best.pth` and `model.safetensors` on each gain.

    `last.pth` is written once the schedulers and early stop have seen the validation. Another
    run's results in the same folder are moved to `earlier/`. A run that diverges ends with an
    error, and leaves its files as they were.

    Args:
        monitor: The validation metric that picks the best model; None takes the first.
        rule: Whether less or greater is better.
    """

    priority = 'VERY_LOW'

    def __init__(
        self, monitor: str | None = 'val_loss', rule: Literal['less', 'greater'] = 'less'
    ) -> None:
        self.monitor = monitor
        self.sign = {'less': -1, 'greater': 1}[rule]
        self.best: float | None = None
        self.saved_at: int | None = None

    @master_only
    def before_train(self, runner: Runner) -> None:
        self.folder, self.saved_at = Path(runner.work_dir), runner.iter
        resumed_id = runner.message_hub.get_info(RUN_ID) if runner.iter else None
        self.run_id = resumed_id or uuid.uuid4().hex
        runner.message_hub.update_info(RUN_ID, self.run_id)
        found = [self.folder / name for name in (BEST, LAST) if (self.folder / name).exists()]
        metas = [read_checkpoint(path).get('meta', {}) for path in found if resumed_id]
        if metas and all(meta.get('run_id') == self.run_id for meta in metas):
            self.best = metas[0].get('score')
        else:
            self._set_aside_results(runner)

    def before_train_epoch(self, runner: Runner) -> None:
        self._save_last(runner)

    def after_train_iter(
        self, runner: Runner, batch_idx: int, data_batch: Any = None, outputs: Any = None
    ) -> None:
        if not outputs['loss'].isfinite():
            raise _diverged(runner, f'the loss is {outputs["loss"].item()}')

    def before_val(self, runner: Runner) -> None:
        if self.saved_at is not None and getattr(runner.train_loop, 'cut_off', False):
            self._save_last(runner)

    @master_only
    def after_val_epoch(self, runner: Runner, metrics: dict[str, float]) -> None:
        if self.saved_at is None or not metrics:  # validation alone, or nothing detected
            return
        if self.monitor and self.monitor not in metrics:
            raise MMOrbitError(
                f'Validation gives no {self.monitor}. Set default_hooks.checkpoint.monitor to '
                f'one of: {", ".join(metrics)}.'
            )
        score = float(metrics[self.monitor or next(iter(metrics))])
        if math.isfinite(score) and (self.best is None or self.sign * (score - self.best) > 0):
            self.best = score
            if not runner.iter and str(self.monitor).endswith('AP'):  # that of a fine-tune's start
                self.best += AP_BY_CHANCE / (metrics.get('score/targets') or 1)
            threshold = metrics.get('score/threshold', DEFAULT_THRESHOLD)
            self._save_best(runner, threshold)
            runner.call_hook('after_best_model', threshold=threshold)

    @master_only
    def after_train(self, runner: Runner) -> None:
        self._save_last(runner)
        if self.best is None:
            self._save_best(runner, DEFAULT_THRESHOLD)
        self.saved_at = None

    def before_save_checkpoint(self, runner: Runner, checkpoint: dict[str, Any]) -> None:
        make_plain(checkpoint)
        # By now `EMAHook` has put its average in. best.pth holds the score to beat, so it is
        # written after this: a kill in between repeats both.
        if (threshold := checkpoint['meta'].get('threshold')) is not None:
            export_model(runner, checkpoint['state_dict'], self.folder / PORTABLE, threshold)

    def after_load_checkpoint(self, runner: Runner, checkpoint: dict[str, Any]) -> None:
        checkpoint.get('meta', {}).pop('config', None)  # mmengine's resume would execute it
        if 'threshold' in checkpoint.get('meta', {}):
            runner.message_hub.update_info(MODEL_THRESHOLD, checkpoint['meta']['threshold'])

    @master_only
    def _save_last(self, runner: Runner) -> None:
        if runner.iter != self.saved_at:
            _check_weights(runner)
            self.saved_at = runner.iter
            self._save(runner, LAST, {}, resumable=True)
            with atomic_path(self.folder / POINTER) as scratch:
                scratch.write_text(str(self.folder / LAST))

    def _save_best(self, runner: Runner, threshold: float) -> None:
        _check_weights(runner)
        self._save(runner, BEST, {'score': self.best, 'threshold': threshold}, resumable=False)

    def _save(self, runner: Runner, name: str, meta: dict[str, Any], resumable: bool) -> None:
        with atomic_path(self.folder / name) as scratch:
            runner.save_checkpoint(
                str(scratch.parent),
                scratch.name,
                save_optimizer=resumable,
                save_param_scheduler=resumable and runner.param_schedulers is not None,
                meta={'epoch': runner.epoch, 'iter': runner.iter, 'run_id': self.run_id, **meta},
            )

    def _set_aside_results(self, runner: Runner) -> None:
        names = (*RESULTS, PICTURES) if holds_a_run(self.folder) else RESULTS
        earlier = [self.folder / name for name in names if (self.folder / name).exists()]
        if earlier:
            when = time.strftime('%Y%m%d_%H%M%S', time.localtime(earlier[0].stat().st_mtime))
            archive = self.folder / 'earlier' / f'{when}_{self.run_id[:4]}'
            archive.mkdir(parents=True)
            for path in earlier:
                path.rename(archive / path.name)
            runner.logger.warning(f"Moved an earlier run's results to {archive}")


def _check_weights(runner: Runner) -> None:
    """The last step's loss is from before its update."""
    for name, weight in runner.model.state_dict().items():
        if not weight.isfinite().all():
            raise _diverged(runner, f'{name} is not finite')


def _diverged(runner: Runner, symptom: str) -> MMOrbitError:
    return MMOrbitError(
        f'Training diverged in epoch {runner.epoch + 1}: {symptom}. What {runner.work_dir} holds '
        'is from before that. Lower the rate, with --cfg-options optim_wrapper.optimizer.lr=RATE.'
    )
