import os
from collections.abc import Sequence
from dataclasses import dataclass
from importlib import import_module
from pathlib import Path
from typing import Any

from mmorbit.api.arguments import AnyPath, announce
from mmorbit.errors import MMOrbitError

DEFAULT_OUT, DEFAULT_SIZE = 'work_dirs/comparison', 512
SIZES = (32, 4096)


@dataclass(frozen=True)
class CompareResult:
    """`rows` have every figure, as `AP` and `AP_std`. `table` is the text shown, heading first."""

    rows: list[dict[str, Any]]
    table: list[list[str]]
    folder: Path


def compare(
    *runs: AnyPath,
    out: AnyPath = DEFAULT_OUT,
    columns: Sequence[str] = (),
    size: int = DEFAULT_SIZE,
    device: str | None = None,
    imports: Sequence[str] = (),
) -> CompareResult:
    """As `mmorbit compare`. Each of `runs` is a folder that `train`, `test` or `score` wrote."""
    from mmorbit.evaluation import comparison
    from mmorbit.evaluation.tables import as_latex, as_markdown
    from mmorbit.inference.writers.tables import write_csv
    from mmorbit.model_file.portable import FILE_NAME
    from mmorbit.output_folder import OutputFolder

    if not runs:
        raise MMOrbitError('Name the run folders to compare.')
    if not SIZES[0] <= size <= SIZES[1]:
        raise MMOrbitError(f'--size is {size}. Give {SIZES[0]} to {SIZES[1]}.')
    folders = {Path(run).resolve(): Path(os.path.abspath(run)) for run in runs}
    if len(folders) > 1 and not any(Path(out).glob('*.json')):  # as in compare work_dirs/*
        folders.pop(Path(out).resolve(), None)
    groups = comparison.grouped(list(map(comparison.Run, folders.values())))
    rows = [comparison.row_of(name, some) for name, some in groups.items()]
    if untested := [run.folder for some in groups.values() for run in some if not run.tested]:
        announce(f'{untested[0]} is not tested, so validation scores stand in. Run mmorbit test.')
    for row, (first, *_) in zip(rows, groups.values(), strict=True):
        model = first.folder / FILE_NAME
        if model.exists() and (not columns or set(columns) & set(comparison.COSTS)):
            row |= zip(comparison.COSTS, _cost_of(model, size, device, imports), strict=False)

    table = comparison.table_of(rows, shown := comparison.columns_of(rows, columns))
    folder = OutputFolder(Path(out))
    folder.write(Path(out, 'table.md'), as_markdown(table).encode())
    folder.write(Path(out, 'table.tex'), as_latex(table).encode())
    keys = [key for one in shown for key in (one, f'{one}_std') if any(key in row for row in rows)]
    write_csv(folder, 'table.csv', keys, ([row.get(key) for key in keys] for row in rows))
    for curve, chart in comparison.overlaid(groups).items():
        path = Path(out, f'{curve.replace(" ", "_")}.svg')
        if chart:
            folder.write(path, chart)
        elif folder.wrote(path):  # of other runs
            folder.remove(path)
    return CompareResult(rows, table, Path(out))


def _cost_of(model: Path, size: int, device: str | None, imports: Sequence[str]) -> Sequence[float]:
    from mmorbit.compat.requirements import require_stack

    try:
        require_stack()
        for name in imports:
            import_module(name)
        from mmorbit.engine.cost import cost_of

        return cost_of(model, size, device)
    except ImportError as error:
        raise MMOrbitError(f'{error}. Check --imports, and put its folder on PYTHONPATH.') from None
    except MMOrbitError as error:
        announce(f'No size or speed: {error} If a part is your own, name its module in --imports.')
        return ()
