"""Say what is installed and in use, and how to mend what is broken."""

import argparse

from mmorbit.errors import MMOrbitError


def add_arguments(parser: argparse.ArgumentParser) -> None:
    pass


def run(options: argparse.Namespace) -> None:
    from mmorbit.diagnosis import diagnose

    faults = 0
    for topic, state, remedy in diagnose():
        print(f'{topic:15}{state}', flush=True)
        if remedy:
            faults += 1
            print(f'{"  to mend it":15}{remedy}')
    if faults:
        raise MMOrbitError(f'{faults} thing(s) to mend.')
