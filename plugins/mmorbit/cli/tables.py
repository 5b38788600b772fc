"""Scores in the terminal."""

from collections.abc import Sequence

from mmorbit import api

KINDS = {'': 'boxes', 'rotated_': 'rotated', 'mask_': 'masks'}
COLUMNS = (
    ('AP50', 'AP', 'AP75', 'AP_small', 'AP_medium', 'AP_large', 'VOC_AP50'),
    ('AR1', 'AR10', 'AR100', 'AR', 'AR_small', 'AR_medium', 'AR_large'),
)


def print_table(head: Sequence[str], *rows: Sequence[str]) -> None:
    from rich import box
    from rich.console import Console
    from rich.table import Column, Table

    from mmorbit.evaluation.tables import printable

    first, *others = map(printable, head)
    columns = (Column(name, justify='right') for name in others)
    table = Table(first, *columns, box=box.SIMPLE_HEAD, padding=0)
    for row in rows:
        table.add_row(*map(printable, row))
    Console(markup=False, emoji=False, width=10_000).print(table)  # or it would cut figures short


def print_scores(result: api.ScoreResult) -> None:
    from mmorbit.evaluation.tables import printable

    scores = result.scores
    if 'AP50' not in scores:  # a stock metric, with its own names
        print(*(f'{key}: {value}' for key, value in scores.items()), sep='\n')
        return
    parts = [(f'{name} images', row) for name, row in result.subsets.items()]
    rows = [*result.per_class.items(), ('all', scores), *parts]
    for prefix, kind in KINDS.items():
        for names in COLUMNS:
            if keys := [prefix + name for name in names if prefix + name in scores]:
                cells = (
                    [n, *(f'{row[k]:.2f}' if k in row else '' for k in keys)] for n, row in rows
                )
                print_table([kind, *(key.removeprefix(prefix) for key in keys)], *cells)
        for name, row in [(f'{result.split} images', scores), *parts]:
            if f'{prefix}AP_low' in row:
                spans = (
                    f'{key} {row[f"{key}_low"]:.1f} to {row[f"{key}_high"]:.1f}'
                    for key in (f'{prefix}AP50', f'{prefix}AP')
                )
                print(f'95% intervals over {row["images"]} {printable(name)}: {", ".join(spans)}')
    if 'IoU' in scores:
        cells = (
            [name, f'{row["IoU"]:.3f}', str(row.get('IoU_images', ''))]
            for name, row in rows
            if 'IoU' in row
        )
        print_table(['pixels', 'IoU', 'images'], *cells)
    if 'F1' in scores:
        rates = ', '.join(f'{key} {scores[key]:.3f}' for key in ('precision', 'recall', 'F1'))
        print(f'Masks, at the threshold {scores["threshold"]:.2f}: {rates}')
