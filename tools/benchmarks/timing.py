"""The time and memory of a whole command."""

import resource
import subprocess
import sys
import time

PREDICT = (sys.executable, '-m', 'mmorbit', 'predict')


def timed(*command: object) -> tuple[float, float]:
    """Seconds and peak GB. A child's peak starts at its parent's, so this file starts it."""
    figures = subprocess.check_output([sys.executable, __file__, *map(str, command)])
    seconds, peak = map(float, figures.split())
    return seconds, peak


if __name__ == '__main__':
    started = time.perf_counter()
    subprocess.run(sys.argv[1:], stdout=sys.stderr, check=True)
    print(
        time.perf_counter() - started, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss / 1e6
    )
