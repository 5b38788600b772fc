"""What docs/faults.md promises of training."""

import errno
import json
import multiprocessing
import os
import signal

import numpy as np
import pytest
import torch

from mishaps import Mishap, train_until_killed
from mmorbit.cli import main
from mmorbit.engine.trained import open_trained

STEPS_AN_EPOCH = 3


@pytest.fixture
def train(tiny_config, tmp_path):
    hook = "default_hooks.mishap.type='Mishap'"
    return ['train', tiny_config, '--work-dir', str(tmp_path / 'run'), '--cfg-options', hook]


@pytest.fixture
def at_step(monkeypatch):
    def arrange(step, happen):
        monkeypatch.setattr(Mishap, 'step', step)
        monkeypatch.setattr(Mishap, 'happen', happen)

    return arrange


def assert_same_weights(run, other):
    ours, theirs = (torch.load(one / 'last.pth')['state_dict'] for one in (run, other))
    torch.testing.assert_close(ours, theirs, rtol=0, atol=0)


def assert_holds_its_first_epoch(run):
    assert torch.load(run / 'last.pth')['meta']['iter'] == STEPS_AN_EPOCH
    for name in ('best.pth', 'model.safetensors'):
        assert all(weight.isfinite().all() for weight in open_trained(run / name).weights.values())
    assert not list(run.glob('*.partial'))


def test_twenty_kills_lose_an_epoch_each_at_most_and_change_nothing(train, tmp_path):
    # The server imports torch once, and has no threads that a fork would break.
    processes, rng = multiprocessing.get_context('forkserver'), np.random.default_rng(0)
    train += ['train_cfg.max_epochs=999', 'custom_hooks.0.patience=99']
    run = tmp_path / 'run'
    for kill in range(20):
        moment = (60, rng.integers(1, 17)) if kill % 2 else (rng.uniform(0, 0.2), 17)
        child = processes.Process(target=train_until_killed, args=([*train, '--resume'], *moment))
        child.start()
        child.join()
        assert child.exitcode == -signal.SIGKILL
        for path in [*run.glob('*.pth'), *run.glob('*.safetensors')]:
            assert open_trained(path).weights
        for path in run.glob('*.json'):
            assert json.loads(path.read_bytes())
        saved = torch.load(last)['meta']['iter'] if (last := run / 'last.pth').exists() else 0
        assert len(list(run.glob('reached_*'))) - saved <= STEPS_AN_EPOCH
    train.append(f'train_cfg.max_epochs={saved // STEPS_AN_EPOCH + 2}')
    assert main([*train, '--resume']) == main([*train, '--work-dir', str(tmp_path / 'calm')]) == 0
    assert_same_weights(run, tmp_path / 'calm')


@pytest.mark.parametrize('workers', [0, 2])
def test_ctrl_c_saves_that_step_and_says_how_to_resume(
    train, at_step, tiny_run, tmp_path, capsys, workers
):
    signal.signal(signal.SIGINT, signal.default_int_handler)  # a background job starts deaf to it

    def press(runner):
        for process in (*multiprocessing.active_children(), multiprocessing.current_process()):
            os.kill(process.pid, signal.SIGINT)

    at_step(4, press)
    assert main([*train, f'train_dataloader.num_workers={workers}']) == 130
    assert 'repeat the command with --resume' in capsys.readouterr().err
    assert torch.load(tmp_path / 'run/last.pth')['meta']['iter'] == 4
    assert signal.getsignal(signal.SIGINT) is signal.default_int_handler
    assert main([*train, '--resume']) == 0
    assert_same_weights(tmp_path / 'run', tiny_run)


@pytest.mark.parametrize(('step', 'symptom'), [(4, 'the loss is nan'), (6, 'is not finite')])
def test_a_run_that_diverges_keeps_its_good_files(
    train, at_step, tmp_path, error_line, step, symptom
):
    at_step(step, lambda runner: next(runner.model.bbox_head.parameters()).data.fill_(torch.nan))
    line = error_line(*train)
    assert 'diverged in epoch' in line and symptom in line
    assert_holds_its_first_epoch(tmp_path / 'run')


def test_a_full_disk_is_named_and_spoils_nothing(train, at_step, tmp_path, error_line, monkeypatch):
    def no_room(descriptor):
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    at_step(4, lambda runner: monkeypatch.setattr(os, 'fsync', no_room))
    line = error_line(*train)
    assert 'No space left' in line and str(tmp_path / 'run') in line
    assert_holds_its_first_epoch(tmp_path / 'run')


def test_a_folder_that_cannot_be_written_is_named(train, tmp_path, error_line):
    (tmp_path / 'run').touch()  # unlike a folder's mode, this stops root too
    assert str(tmp_path / 'run') in error_line(*train)


def test_an_image_that_breaks_in_mid_run_is_named(train, at_step, written, tmp_path, error_line):
    folder = written('coco')

    def spoil(runner):
        for image in folder.rglob('*.png'):
            image.write_bytes(image.read_bytes()[:60])

    at_step(4, spoil)
    assert f'Cannot read {folder}' in error_line(*train, '--data', folder)
    assert_holds_its_first_epoch(tmp_path / 'run')
