"""Reproduces a table or figure of the SAR paper. A rerun goes on where the last one stopped."""

import argparse
import sys
from pathlib import Path

from mmorbit.errors import MMOrbitError
from reproduction import backbones, plans, presenting, running


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add('table', choices=[*plans.PLANS, 'table4'])
    add('--mstar', type=Path, metavar='FOLDER', help='its chips; without them, only GO is run')
    add('--minutes', type=float, default=60, help="for each of table3's runs")
    add('--seeds', type=int, default=3, help='for figure8 and small_samples')
    add('--out', type=Path, default='docs/reproduction', help='for rows, tables and charts')
    add('--work-dir', type=Path, default='work_dirs/reproduction')
    add('--cfg-options', nargs='+', default=[], metavar='KEY=VALUE', help='for every run')
    options = parser.parse_args()

    options.out.mkdir(parents=True, exist_ok=True)
    stem = options.out / options.table
    if options.table == 'table4':
        presenting.write_table(stem.with_suffix('.md'), backbones.HEADINGS, backbones.rows())
    else:
        plan = plans.PLANS[options.table]
        for rows in running.run_plan(plan, options, stem.with_suffix('.json')):
            presenting.present(plan, rows, stem)
    print(stem.with_suffix('.md').read_text(encoding='utf-8'))


if __name__ == '__main__':
    try:
        main()
    except MMOrbitError as error:
        sys.exit(f'reproduce: {error}')
