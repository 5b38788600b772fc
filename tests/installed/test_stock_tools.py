"""mmdet's own entry points, each in a new process that has the wheel but has not imported it."""

import json
from pathlib import Path

import mmdet
import numpy as np
import pytest
import torch

import mmorbit
from installing import run
from mmorbit.cli import main
from mmorbit.synthetic.go.dataset import go_folder

TOOLS = Path(mmdet.__file__).parent / '.mim' / 'tools'


def test_mmdets_train_resume_and_test(python, tiny_config, tiny_run, tmp_path):
    train = (TOOLS / 'train.py', tiny_config, '--work-dir', 'run')
    run(python, *train, '--cfg-options', 'train_cfg.max_epochs=1', cwd=tmp_path)
    assert 'resumed epoch: 1' in run(python, *train, '--resume', cwd=tmp_path)
    theirs, ours = (
        torch.load(one / 'last.pth')['state_dict'] for one in (tmp_path / 'run', tiny_run)
    )
    torch.testing.assert_close(theirs, ours, rtol=0, atol=0)
    assert 'score/AP50' in run(python, TOOLS / 'test.py', tiny_config, 'run/best.pth', cwd=tmp_path)


def test_the_inferencer_and_mmdet_bases(python, tiny_run, tmp_path):
    (tmp_path / 'config.py').write_text("_base_ = 'mmdet::_base_/models/ssd300.py'")
    code = (
        'from mmdet.apis import DetInferencer\n'
        'import json, sys, mmengine\n'
        "found = DetInferencer(weights=sys.argv[1])(sys.argv[2])['predictions'][0]\n"
        "print(json.dumps([found, mmengine.Config.fromfile('config.py').model.backbone.type]))"
    )
    image = next(go_folder(16, 4).glob('test/*'))
    output = run(python, '-c', code, tiny_run / 'best.pth', image, cwd=tmp_path)
    found, backbone = json.loads(output.splitlines()[-1])
    assert backbone == 'SSDVGG'
    assert 64 < max(map(max, found['bboxes'])) <= 300  # in the image's pixels, not the network's


@pytest.fixture(scope='module', params=['tiny_config', 'tiny_sar_fast_config'])
def trained(request, root, tmp_path_factory):
    folder, config = tmp_path_factory.mktemp('run'), root / f'tests/{request.param}.py'
    settings = [
        'train_cfg.max_epochs=2',
        'train_cfg.val_interval=2',
        'default_hooks.logger.interval=1',
    ]
    settings += [f'visualizer.name={request.param}']  # a process reuses those of a name
    for split in ('train', 'val', 'test'):
        settings += [
            f'{split}_dataloader.dataset.{one}' for one in ('train_images=16', 'test_images=4')
        ]
    assert main(['train', str(config), '--work-dir', str(folder), '--cfg-options', *settings]) == 0
    return folder


def test_the_analysis_tools(python, trained, tmp_path):
    def tool(name, *arguments):
        return run(python, TOOLS / f'analysis_tools/{name}.py', *arguments, cwd=tmp_path)

    config, (log,) = trained / 'run_config.py', trained.glob('*/vis_data/scalars.json')
    outputs = ('--work-dir', '.', '--show-dir', 'shown', '--out', 'found.pkl')
    run(python, TOOLS / 'test.py', config, trained / 'best.pth', *outputs, cwd=tmp_path)
    tool('confusion_matrix', config, 'found.pkl', '.')
    tool('browse_dataset', config, '--not-show', '--output-dir', 'samples')
    tool('analyze_logs', 'plot_curve', log, '--keys', 'loss', '--out', 'loss.png')
    assert 'Flops: ' in tool('get_flops', config, '--num-images', 1)
    assert len(list(tmp_path.glob('*/shown/*.png'))) == 4 and any(tmp_path.glob('samples/*.png'))
    assert (tmp_path / 'confusion_matrix.png').exists() and (tmp_path / 'loss.png').exists()


SAME_BOXES = """
import json, sys, cv2
from mmdet.apis import DetInferencer, inference_detector, init_detector
config, weights, file = sys.argv[1:]
inferencer, boxes = DetInferencer(config, weights, 'cpu'), []
model = init_detector(config, weights, device='cpu')
for image in (file, cv2.imread(file)):
    boxes.append(inferencer(image)['predictions'][0]['bboxes'])
    boxes.append(inference_detector(model, image).pred_instances.bboxes.tolist())
print(json.dumps(boxes))
"""


def test_mmdets_apis_give_the_boxes_of_predict(python, trained, tmp_path, monkeypatch):
    monkeypatch.setenv('MMORBIT_FLOAT32', '1')  # as they run
    image = next(go_folder(16, 4).glob('test/*'))
    best = mmorbit.Detector(trained, score_thr=0.02)(image)[0]
    output = run(
        python,
        '-c',
        SAME_BOXES,
        trained / 'run_config.py',
        trained / 'best.pth',
        image,
        cwd=tmp_path,
    )
    for boxes in json.loads(output.splitlines()[-1]):
        assert abs(np.clip(boxes, 0, 300) - best.box).max(axis=1).min() < 0.1
