"""Showing that work goes on: a live bar on a terminal, and a line now and then in a log."""

import math
import os
import time
from collections.abc import Iterable, Iterator
from datetime import timedelta

from rich.console import Console
from rich.progress import BarColumn, Progress, TextColumn

FIRST_PAUSE, LONGEST_PAUSE = 5, 60  # seconds between lines, which double from one to the other


def is_first_process() -> bool:
    """Also before the processes have met: each launcher numbers them in a variable of its own."""
    ranks = (os.environ.get(name) for name in ('RANK', 'SLURM_PROCID', 'OMPI_COMM_WORLD_RANK'))
    return next(filter(None, ranks), '0') == '0'


class Status:
    """It shows nothing in any but the first process of a distributed run."""

    def __init__(self, stderr: bool = False) -> None:
        quiet = not is_first_process()
        self.console = Console(quiet=quiet, stderr=stderr, highlight=False, soft_wrap=True)
        self.bar = Progress(
            TextColumn('{task.description}', markup=False),
            BarColumn(),
            TextColumn('{task.fields[note]}', markup=False),
            console=self.console,
            transient=True,
            refresh_per_second=2,
        )
        self.task = self.bar.add_task('', total=1, note='')
        self.due, self.pause = -math.inf, FIRST_PAUSE

    def show(self, doing: str, share: float, note: str) -> None:
        if self.console.is_interactive:
            self.bar.update(self.task, description=doing, completed=share, note=note)
            self.bar.start()
        elif (now := time.monotonic()) >= self.due:
            self.say(f'{doing}: {note}')
            self.due, self.pause = now + self.pause, min(2 * self.pause, LONGEST_PAUSE)

    def say(self, line: str) -> None:
        self.console.print(line, markup=False, emoji=False)

    def close(self) -> None:
        if self.bar.live.is_started:
            self.bar.stop()


def tracked[Item](items: Iterable[Item], doing: str, total: int) -> Iterator[Item]:
    """On standard error, since a command's output may be a config. Quick work shows nothing."""
    status, started = Status(stderr=True), time.monotonic()
    try:
        for done, item in enumerate(items, 1):
            if (gone := time.monotonic() - started) > 1:
                left = clock(gone * (total - done) / done)
                status.show(doing, done / total, f'{done} of {total}, {left} left')
            yield item
    finally:
        status.close()


def clock(seconds: float) -> str:
    return str(timedelta(seconds=round(max(seconds, 0))))
