"""mmdet's own entry points, each in a new process that has not imported mmorbit."""

import json
import subprocess
import sys
from pathlib import Path

import mmdet
import torch

from mmorbit.synthetic.go.dataset import go_folder

TOOLS = Path(mmdet.__file__).parent / '.mim' / 'tools'


def python(*arguments, cwd):
    command = [sys.executable, *map(str, arguments)]
    result = subprocess.run(command, cwd=cwd, capture_output=True, text=True)
    assert result.returncode == 0, result.stderr
    return result.stdout


def test_mmdets_train_resume_and_test(tiny_config, tiny_run, tmp_path):
    train = (TOOLS / 'train.py', tiny_config, '--work-dir', 'run')
    python(*train, '--cfg-options', 'train_cfg.max_epochs=1', cwd=tmp_path)
    assert 'resumed epoch: 1' in python(*train, '--resume', cwd=tmp_path)
    theirs, ours = (
        torch.load(run / 'last.pth')['state_dict'] for run in (tmp_path / 'run', tiny_run)
    )
    torch.testing.assert_close(theirs, ours, rtol=0, atol=0)
    assert 'score/AP50' in python(TOOLS / 'test.py', tiny_config, 'run/best.pth', cwd=tmp_path)


def test_the_inferencer_and_mmdet_bases(tiny_run, tmp_path):
    (tmp_path / 'config.py').write_text("_base_ = 'mmdet::_base_/models/ssd300.py'")
    code = (
        'from mmdet.apis import DetInferencer\n'
        'import json, sys, mmengine\n'
        "found = DetInferencer(weights=sys.argv[1])(sys.argv[2])['predictions'][0]\n"
        "print(json.dumps([found, mmengine.Config.fromfile('config.py').model.backbone.type]))"
    )
    image = next(go_folder(16, 4).glob('test/*'))
    output = python('-c', code, tiny_run / 'best.pth', image, cwd=tmp_path)
    found, backbone = json.loads(output.splitlines()[-1])
    assert backbone == 'SSDVGG'
    assert 64 < max(map(max, found['bboxes'])) <= 300  # in the image's pixels, not the network's
