import subprocess
import sys
from importlib import metadata
from importlib.util import find_spec

import torch

from mmorbit.cli import main


def doctor_without(*modules):
    hidden = f'import sys; sys.modules.update(dict.fromkeys({modules}))'
    program = f'{hidden}; from mmorbit.cli import main; sys.exit(main(["doctor"]))'
    return subprocess.run([sys.executable, '-c', program], capture_output=True, text=True)


def test_a_sound_stack_is_described(capsys, monkeypatch):
    monkeypatch.setenv('MMORBIT_FLOAT32', '1')
    assert main(['doctor']) == 0
    report = capsys.readouterr().out
    assert torch.__version__.split('+')[0] in report and 'float32 on' in report
    back_end = 'ExecutionProvider' if find_spec('onnxruntime') else 'predict takes PyTorch'
    assert back_end in report and 'mend' not in report


def test_it_passes_on_no_warning_that_users_cannot_act_on():
    result = doctor_without()
    assert result.returncode == 0 and not result.stderr


def test_two_builds_of_mmcv_are_a_fault(capsys, monkeypatch):
    monkeypatch.setattr(metadata, 'packages_distributions', lambda: {'mmcv': ['numpy', 'scipy']})
    assert main(['doctor']) == 1
    assert 'overwrite each other' in capsys.readouterr().out


def test_opencv_that_does_not_load_has_a_remedy():
    result = doctor_without('cv2')
    assert result.returncode == 1 and 'opencv-python-headless' in result.stdout.split('mend it')[1]


def test_no_stack_is_a_fault_only_without_onnxruntime():
    result = doctor_without('torch', 'torchvision', 'mmengine', 'mmcv', 'mmdet')
    assert result.returncode == (0 if find_spec('onnxruntime') else 1)
    assert 'only check, render and exported' in result.stdout
