"""How much of a run's time limit is left for training."""

import math
import time

SAFETY = 1.3
VALIDATION_TO_TRAINING = 0.5  # time for an image; about 0.3 when measured


class TimeBudget:
    """Holds back time for a last validation and checkpoint. No limit if `minutes` is None."""

    def __init__(self, minutes: float | None) -> None:
        self.minutes = minutes
        self.started = self._stepped_at = time.monotonic()
        self.validation_steps = 0.0  # its size in training batches, for a first estimate
        self.closing_seconds = 4.0  # the last checkpoints, and Python's exit
        self.steps: list[float] = []
        self.validation_seconds: float | None = None

    def record_step(self, seconds: float) -> float:
        """Return the share of the remaining training time that went by since the step before."""
        self.steps = [*self.steps[-4:], seconds]
        before, self._stepped_at = self._stepped_at, time.monotonic()
        if len(self.steps) == 1:  # one slow warm-up step must not use up a schedule
            return 0
        gone = self._stepped_at - before
        return gone / (gone + max(self.seconds_spare() - seconds, 0)) if gone else 0

    def seconds_left(self) -> float:
        if self.minutes is None:
            return math.inf
        return self.started + 60 * self.minutes - time.monotonic()

    def seconds_spare(self) -> float:
        """What would remain after validating and closing now."""
        validation = self.validation_seconds
        if validation is None:
            step = min(self.steps, default=0)
            validation = step * self.validation_steps * VALIDATION_TO_TRAINING
        return self.seconds_left() - SAFETY * validation - self.closing_seconds

    def fits_a_step(self) -> bool:
        if len(self.steps) == 1:  # the first step also warms up, so it says little about the rest
            return self.seconds_left() > self.steps[0] + self.closing_seconds
        return self.seconds_spare() > SAFETY * max(self.steps[1:], default=0)

    def fits_a_validation(self) -> bool:
        return self.seconds_spare() > -1
