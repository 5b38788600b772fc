"""Working on several windows or files at once, which is faster than sharing each among cores."""

import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from typing import TypeVar

MOST_THREADS = 8  # each holds a window's activations

Item = TypeVar('Item')
Result = TypeVar('Result')


def usable_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, 'sched_getaffinity') else os.cpu_count() or 1


def map_ahead(work: Callable[[Item], Result], items: Iterable[Item]) -> Iterator[Result]:
    """As `Executor.map`, but with only a few results in memory, and few to finish on Ctrl-C."""
    threads = min(usable_cores(), MOST_THREADS)
    pool, pending = ThreadPoolExecutor(threads), deque[Future]()
    try:
        for item in items:
            pending.append(pool.submit(work, item))
            if len(pending) > 2 * threads:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()
    finally:
        pool.shutdown(cancel_futures=True)
