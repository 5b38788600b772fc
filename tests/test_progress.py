from itertools import count
from types import SimpleNamespace

from mmorbit import progress
from mmorbit.engine import progress as hook


def test_a_log_gets_an_early_line_and_then_ever_fewer(monkeypatch, capsys):
    now = [0]
    monkeypatch.setattr(progress, 'time', SimpleNamespace(monotonic=lambda: now[0]))

    def seconds():
        for now[0] in range(1, 601):
            yield

    assert len(list(progress.tracked(seconds(), 'working', 600))) == 600
    first, *later = capsys.readouterr().err.splitlines()
    assert first == 'working: 2 of 600, 0:09:58 left' and 9 <= len(later) <= 13


def test_the_estimate_leaves_out_the_warm_up(monkeypatch):
    ticks = count(1000, 2)  # a long first step, and then two seconds for each
    monkeypatch.setattr(hook, 'time', SimpleNamespace(monotonic=lambda: next(ticks)))
    bar, runner = hook.ProgressHook(), SimpleNamespace(train_loop=None, max_iters=100)
    bar.first, left = None, []
    for runner.iter in range(3):
        left.append(bar._seconds_left(runner))
    assert left == [None, 2 * 98, 2 * 97]
