import subprocess
import sys

import numpy as np
import torch

from mmorbit.engine.trained import open_trained
from mmorbit.model_file.compact import compacted, expanded
from mmorbit.model_file.portable import read_description, write_model


def test_each_channel_keeps_8_bits_whatever_its_size():
    rng = np.random.default_rng(0)
    sizes = np.array([0, 1e-6, 1, 1e4]).reshape(4, 1, 1, 1)
    weights = {
        'large': (rng.normal(size=(4, 600, 3, 3)) * sizes).astype(np.float32),
        'small': rng.normal(size=(4, 4)).astype(np.float32),
        'count': np.array(7),
    }
    stored = compacted(weights)
    back = expanded(stored)
    assert stored['large'].dtype == np.int8 and back['large'].dtype == np.float32
    assert back.keys() == weights.keys()
    assert (back['small'] == weights['small']).all() and back['count'] == 7
    errors, peaks = (
        abs(one).max(axis=(1, 2, 3)) for one in (back['large'] - weights['large'], weights['large'])
    )
    assert (errors <= peaks / 253).all()


def test_a_compact_file_opens_as_the_same_model(tiny_run, tmp_path, root):
    whole, small = tmp_path / 'whole.safetensors', tmp_path / 'small.safetensors'
    weight = np.random.default_rng(0).uniform(-1, 1, (100, 1000)).astype(np.float32)
    write_model(whole, read_description(tiny_run / 'model.safetensors'), {'weight': weight})
    command = [sys.executable, root / 'tools/compact_model.py', whole]
    subprocess.run([*command, small], check=True)
    before, after = open_trained(whole), open_trained(small)
    assert (
        small.stat().st_size < whole.stat().st_size / 3 and after.description == before.description
    )
    torch.testing.assert_close(after.weights, before.weights, rtol=0, atol=0.01)
    assert subprocess.run([*command, whole], capture_output=True).returncode
