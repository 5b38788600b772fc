"""Working on several windows or files at once, which is faster than sharing each among cores."""

import os
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor

MAX_THREADS = 8  # each holds a window's activations, or a spacecraft and its textures


def usable_cores() -> int:
    return os.process_cpu_count() or 1


def map_ahead[Item, Result](
    work: Callable[[Item], Result], items: Iterable[Item]
) -> Iterator[Result]:
    """Only a few results are in memory at a time, and few are left to finish on Ctrl-C."""
    threads = min(usable_cores(), MAX_THREADS)
    with ThreadPoolExecutor(threads) as pool:
        yield from pool.map(work, items, buffersize=2 * threads)
