import math
import time
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Unpack

from mmorbit.api.arguments import AnyPath, Folders, Reading, announce, source_of
from mmorbit.errors import MMOrbitError


@dataclass(frozen=True)
class TrainResult:
    """It stands for its folder as a path. `scores` are the best model's, in validation."""

    work_dir: Path
    model: Path | None
    report: Path
    steps: int
    scores: dict[str, float]

    def __fspath__(self) -> str:
        return str(self.work_dir)


def train(
    recipe: AnyPath,
    *,
    data: Folders | None = None,
    start: AnyPath | None = None,
    work_dir: AnyPath | None = None,
    max_minutes: float | None = None,
    epochs: int | None = None,
    batch_size: int | None = None,
    seed: int | None = None,
    device: str | None = None,
    backbone: str | None = None,
    rotated: bool = False,
    resume: bool | AnyPath = False,
    fit_anchors: bool | None = None,
    amp: bool = False,
    auto_scale_lr: bool = False,
    tensorboard: bool = False,
    launcher: str = 'none',
    cfg_options: Mapping[str, Any] | None = None,
    **reading: Unpack[Reading],
) -> TrainResult:
    """As `mmorbit train`, whose options these are; `start` is its `--from`."""
    started, source = time.monotonic(), source_of(data, reading)
    if max_minutes is not None and not 0 < max_minutes < math.inf:
        raise MMOrbitError(f'--max-minutes is {max_minutes}. Give a number above 0.')
    from mmorbit.compat.requirements import require_stack
    from mmorbit.compat.workers import has_spare_cores, preload_workers

    announce('Loading PyTorch and mmdet.')
    if has_spare_cores():
        preload_workers()
    require_stack(*['tensorboard'] * tensorboard)
    from mmorbit.autoconfig import training
    from mmorbit.autoconfig.loading import load_recipe
    from mmorbit.compat.device import using_device
    from mmorbit.engine.run_files import BEST, PORTABLE, REPORT, sole_use
    from mmorbit.engine.running import run_training

    wishes = training.Wishes(
        Path(start) if start else None, fit_anchors, epochs, backbone, amp, auto_scale_lr, rotated
    )
    options = training.as_options(batch_size, seed) | dict(cfg_options or {})
    config, chosen = load_recipe(str(recipe), options, work_dir)
    config.launcher, folder = launcher, Path(config.work_dir)
    with using_device(device), sole_use(folder, 'training'):
        training.prepare_training(config, chosen, source, wishes, announce)
        if tensorboard:
            training.add_tensorboard(config)
        if max_minutes:
            training.limit_time(config, max_minutes)
        if resume and not training.resume_from(config, None if resume is True else Path(resume)):
            announce(f'Nothing to resume in {folder}; starting from the beginning.')
        steps, scores = run_training(config, started, announce)
    model = next((folder / name for name in (PORTABLE, BEST) if (folder / name).exists()), None)
    return TrainResult(folder, model, folder / REPORT, steps, scores)
