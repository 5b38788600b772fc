"""The time and memory of a whole command."""

import os
import subprocess
import sys
import time

PREDICT = (sys.executable, '-m', 'mmorbit', 'predict')


def timed(*command: object) -> tuple[float, float]:
    """Seconds, and the peak in GB."""
    started = time.perf_counter()
    with subprocess.Popen(list(map(str, command)), stdout=sys.stderr) as process:
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f'{command} failed.')
    return time.perf_counter() - started, usage.ru_maxrss / 1e6
