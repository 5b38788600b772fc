"""The `mmorbit` command."""

import argparse
import io
import logging
import sys
from collections.abc import Sequence

from mmorbit import __version__
from mmorbit.cli import check, compare, config, doctor, export, predict, render, score, test, train
from mmorbit.compat.requirements import ignore_stack_warnings
from mmorbit.errors import MMOrbitError

COMMANDS = {
    'check': check,
    'train': train,
    'test': test,
    'score': score,
    'compare': compare,
    'predict': predict,
    'export': export,
    'config': config,
    'render': render,
    'doctor': doctor,
}
INTERRUPTED = 130


def main(arguments: Sequence[str] | None = None) -> int:
    parser = argparse.ArgumentParser(prog='mmorbit')
    parser.add_argument('--version', action='version', version=__version__)
    commands = parser.add_subparsers(dest='command', required=True)
    for name, command in COMMANDS.items():
        summary = command.__doc__
        command.add_arguments(commands.add_parser(name, help=summary, description=summary))
    options = parser.parse_args(arguments)

    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors='backslashreplace')  # names come in any script
    ignore_stack_warnings()
    logging.raiseExceptions = False  # on a full disk, each log line would print a traceback
    try:
        COMMANDS[options.command].run(options)
    except (MMOrbitError, OSError) as error:
        # One raised in a loader's worker comes back at the end of that worker's traceback.
        cause = str(error).rpartition('MMOrbitError: ')[2].strip()
        print(f'mmorbit: {cause}', file=sys.stderr)
        return 1
    except KeyboardInterrupt as interrupt:
        print(f'mmorbit: interrupted. {interrupt}'.strip(), file=sys.stderr)
        return INTERRUPTED
    return 0
