from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal, Unpack

from mmorbit.api.arguments import AnyPath, Folders, Reading, announce, source_of
from mmorbit.api.scoring import ScoreResult
from mmorbit.errors import MMOrbitError


@dataclass(frozen=True)
class TestResult(ScoreResult):
    report: Path


def test(
    run: AnyPath | None = None,
    *,
    data: Folders | None = None,
    recipe: AnyPath | None = None,
    split: Literal['test', 'val', 'train', 'all'] | None = None,
    subsets: Sequence[AnyPath] = (),
    work_dir: AnyPath | None = None,
    batch_size: int | None = None,
    device: str | None = None,
    tta: bool = False,
    out: AnyPath | None = None,
    show: bool = False,
    show_dir: str | None = None,
    wait_time: float = 2,
    launcher: str = 'none',
    cfg_options: Mapping[str, Any] | None = None,
    **reading: Unpack[Reading],
) -> TestResult:
    """As `mmorbit test`. `run` is a run folder or a model, by default that of the work folder.

    Without a `recipe` or `data`, it takes the data that the run was trained on.
    """
    source, dump = source_of(data, reading), Path(out) if out else None
    if dump and dump.suffix not in ('.pkl', '.pickle'):
        raise MMOrbitError(f'--out got {dump}. Name a .pkl file.')
    if not run and not recipe:
        raise MMOrbitError('Name a run folder, a model or a recipe to test.')
    from mmorbit.compat.requirements import require_stack

    require_stack()
    from mmorbit.autoconfig import testing
    from mmorbit.autoconfig.loading import load_recipe
    from mmorbit.compat.device import using_device
    from mmorbit.engine.run_files import REPORT, sole_use
    from mmorbit.engine.running import run_test
    from mmorbit.engine.trained import open_trained

    options = {'test_dataloader.batch_size': batch_size} if batch_size else {}
    options |= cfg_options or {}
    if recipe:
        config, chosen = load_recipe(str(recipe), options, work_dir)
        trained = open_trained(Path(run or config.work_dir))
    else:
        trained = open_trained(Path(run or ''))
        config, chosen = testing.config_of_run(trained, bool(source), options, work_dir)
    config.launcher = launcher
    with using_device(device), sole_use(config.work_dir, 'test'):
        testing.prepare_test(config, chosen, trained, source, split, announce)
        if show or show_dir:
            testing.add_pictures(config, show, show_dir, wait_time)
        if tta:
            testing.add_flipped_views(config)
        scores = run_test(config, trained, dump, list(map(Path, subsets)), announce)
    report = Path(config.work_dir, REPORT)
    parts = scores.pop('per_class'), scores.pop('subsets', {})
    return TestResult(scores.pop('split'), scores, *parts, report)
