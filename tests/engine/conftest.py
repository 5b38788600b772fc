import pytest
from mmengine.hooks import Hook

from mmorbit.autoconfig.loading import load_config
from mmorbit.engine.quiet_runner import QuietRunner


class Script(Hook):
    """Records each step's rate, and can dictate validation losses, a clock and a crash."""

    priority = 'VERY_HIGH'

    def __init__(self, losses, clock, crash_at):
        self.losses, self.clock, self.crash_at, self.rates = losses, clock, crash_at, []

    def before_train_iter(self, runner, batch_idx, data_batch=None):
        if runner.iter == self.crash_at:
            raise KeyboardInterrupt
        self.rates.append(runner.optim_wrapper.get_lr()['lr'][0])
        self.clock[0] += 2

    def after_val_epoch(self, runner, metrics=None):
        self.clock[0] += 1
        if self.losses:
            metrics['val_loss'] = self.losses[min(runner.epoch, len(self.losses)) - 1]


@pytest.fixture
def train(tiny_config, tmp_path, monkeypatch):
    """Trains the tiny config, on a clock where a step takes 2 s and a validation 1 s."""
    clock = [1.0]
    fake_time = type('time', (), {'monotonic': staticmethod(lambda: clock[0])})
    monkeypatch.setattr('mmorbit.engine.budget.time', fake_time)
    monkeypatch.setattr('mmorbit.engine.loop.time', fake_time)

    def run(settings, folder='run', losses=(), crash_at=None):
        config = load_config(tiny_config, settings, str(tmp_path / folder))
        runner, script, started = (
            QuietRunner.from_cfg(config),
            Script(losses, clock, crash_at),
            clock[0],
        )
        runner.register_hook(script)
        try:
            runner.train()
        except KeyboardInterrupt:
            assert crash_at is not None
        runner.rates, runner.seconds = script.rates, clock[0] - started
        return runner

    return run
