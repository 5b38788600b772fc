"""Things that go wrong in a run. A child process has to import them, so they are not in a test."""

import os
import signal
import sys
import threading
from pathlib import Path

from mmengine.hooks import Hook
from mmengine.registry import HOOKS

from mmorbit.cli import main


@HOOKS.register_module()
class Mishap(Hook):
    """Calls `happen` after the step whose number is `step`."""

    priority = 'LOWEST'
    step, happen = None, None

    def after_train_iter(self, runner, *arguments, **more):
        Path(runner.work_dir, f'reached_{runner.iter + 1}').touch()
        if self.step in ('any', runner.iter + 1):
            Mishap.happen(runner)


def train_until_killed(arguments, seconds, operations):
    """It dies some time after its first step, or at one of its operations on the run's files."""

    def die():
        os.kill(os.getpid(), signal.SIGKILL)

    def watch(event, details):
        nonlocal operations
        if event in ('open', 'os.rename') and str(details[0]).endswith('.partial'):
            operations -= 1
            if not operations:
                die()

    def arm(runner):
        Mishap.step = None
        threading.Timer(seconds, die).start()
        sys.addaudithook(watch)

    Mishap.step, Mishap.happen = 'any', arm
    main(arguments)
