import base64
import json
import re
import runpy
import shutil
import subprocess
import sys
from html.parser import HTMLParser
from pathlib import Path

import mmdet
import numpy as np
import pytest
import torch
from mmdet.apis import DetInferencer
from mmdet.registry import DATASETS
from mmengine import Config
from PIL import Image
from safetensors.torch import load_file

from label_writers import coco, labelme, random_set, voc, write_raster
from mmorbit.cli import main
from mmorbit.model_file.portable import read_description

NAMES = ('<script>a</script>', 'it\'s "$x_$" [/b]', '船')


def run(*arguments):
    assert main([str(argument) for argument in arguments]) == 0


class Page(HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.tags, self.text, self.sources = set(), '', []
        self.feed(path.read_text(encoding='utf-8'))

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)
        self.sources += [value for name, value in attributes if name in ('src', 'href')]

    def handle_data(self, data):
        self.text += data


@pytest.fixture(scope='module')
def data(tmp_path_factory):
    root = tmp_path_factory.mktemp('own')
    coco(root / 'data', random_set(root / 'originals', 0, count=30, names=NAMES))
    return root / 'data'


@pytest.fixture(scope='module')
def trained(data, tiny_config):
    run('train', tiny_config, '--data', data, '--fit-anchors', '--work-dir', data.parent / 'run')
    return data.parent / 'run'


def test_the_model_carries_its_classes_rule_and_fit(trained):
    model = read_description(trained / 'model.safetensors')
    assert model.classes == list(NAMES)
    assert model.preprocess.rule and model.preprocess.size == model.preprocess.pad_size == (
        256,
        256,
    )
    assert (
        model.network['bbox_head']['anchor_generator']['input_size']
        == model.preprocess.window
        == 256
    )


def test_reports_are_whole_and_names_stay_text(trained, data, tiny_config, tmp_path):
    run('test', tiny_config, trained, '--data', data, '--work-dir', tmp_path)
    for folder, split in ((trained, '2 validation'), (tmp_path, '8 test')):
        page = Page(folder / 'report.html')
        assert 'script' not in page.tags
        assert all(source.startswith('data:image/') for source in page.sources)
        for words in (f'{split} images', 'saliency map', 'Confusion', 'Worst misses', *NAMES):
            assert words in page.text
        charts = [
            base64.b64decode(s.split(',')[1]).decode() for s in page.sources if 'svg' in s[:20]
        ]
        assert len(charts) == 3 and '<script>' not in ''.join(charts)
    assert '"$x_$"' in charts[0].replace('&quot;', '"')


def test_mmdets_test_script_takes_the_runs_config(trained, tmp_path):
    script = Path(mmdet.__file__).parent / '.mim/tools/test.py'
    command = [sys.executable, script, trained / 'run_config.py', trained / 'best.pth']
    printed = subprocess.run([*command, '--work-dir', tmp_path], capture_output=True, text=True)
    assert 'score/AP50' in printed.stdout, printed.stderr


def test_the_inferencer_gives_the_network_what_testing_does(trained, data):
    inferencer = DetInferencer(str(trained / 'run_config.py'), str(trained / 'best.pth'))
    dataset = DATASETS.build(Config.fromfile(trained / 'run_config.py').test_dataloader.dataset)
    item = dataset[1]
    assert torch.equal(inferencer.pipeline(item['data_samples'].img_path)['inputs'], item['inputs'])


def test_config_prints_plain_python_that_needs_no_other_file(data, tmp_path, capsys):
    run('config', 'ssd_resnet_fitted', '--data', data)
    printed = capsys.readouterr()
    (tmp_path / 'printed.py').write_text(printed.out, encoding='utf-8')
    config = runpy.run_path(tmp_path / 'printed.py')
    assert '_base_' not in config
    assert config['train_dataloader']['dataset']['metainfo']['classes'] == NAMES
    assert re.search(r'reach [\d.]+% .* before fitting, and [\d.]+% .* after', printed.err)


def test_the_papers_config_keeps_its_anchors(data, capsys):
    run('config', 'ssd_resnet_mstar', '--data', data)
    printed = capsys.readouterr().out
    assert 'FolderDataset' in printed and 'input_size=600' in printed and 'scales=' not in printed


def test_fine_tuning_keeps_what_it_can(trained, tiny_config, tmp_path):
    voc(tmp_path / 'data', random_set(tmp_path / 'originals', 1, names=('船', 'buoy')))
    frozen = ['--cfg-options', 'optim_wrapper.optimizer.lr=0', 'train_cfg.max_epochs=1']
    run(
        'train',
        tiny_config,
        '--data',
        tmp_path / 'data',
        '--from',
        trained,
        '--work-dir',
        tmp_path / 'run',
        *frozen,
    )
    old, new = (load_file(folder / 'model.safetensors') for folder in (trained, tmp_path / 'run'))
    assert read_description(tmp_path / 'run/model.safetensors').classes == ['buoy', '船']
    for name in ('backbone.conv1.weight', 'bbox_head.reg_convs.0.0.weight'):
        assert torch.equal(old[name], new[name])
    before = old['bbox_head.cls_convs.0.0.weight'].unflatten(0, (-1, 4))
    after = new['bbox_head.cls_convs.0.0.weight'].unflatten(0, (-1, 3))
    assert torch.equal(after[:, 1:], before[:, 2:])  # the shared class, and the background


def test_a_new_folder_with_no_splits_is_tested_whole(trained, tiny_config, tmp_path):
    """Its scenes are float intensity, which the model never saw, and larger than its input."""
    rng = np.random.default_rng(0)
    (tmp_path / 'data').mkdir()
    for name in 'abc':
        write_raster(tmp_path / f'data/{name}.tif', rng.exponential(1, (1, 300, 400)).astype('f4'))
        (tmp_path / f'data/{name}.txt').write_text('10 10 30 10 30 30 10 30 船 0', encoding='utf-8')
    command = ['test', tiny_config, trained, '--data', tmp_path / 'data', '--work-dir', tmp_path]
    assert main(list(map(str, command))) == 1
    run(*command, '--units', 'intensity', '--tta')
    assert json.loads((tmp_path / 'metrics.json').read_text())['split'] == 'all'
    assert 'on 3 images' in Page(tmp_path / 'report.html').text


def test_resuming_needs_the_same_data(trained, tiny_config, error_line, tmp_path):
    line = error_line(
        'train', tiny_config, '--resume', trained / 'last.pth', '--work-dir', tmp_path
    )
    assert 'options that it was trained with' in line


def test_colour_sets_are_left_as_they_are(tmp_path, capsys):
    for number in range(3):
        Image.new('RGB', (40, 40), (200, 30 * number, 0)).save(tmp_path / f'{number}.jpg')
        (tmp_path / f'{number}.txt').write_text('0 .5 .5 .2 .2')
    run('check', tmp_path)
    assert 'used as they are' in capsys.readouterr().out


def test_check_loads_no_torch(data):
    code = "import sys, mmorbit.cli; mmorbit.cli.main(); assert 'torch' not in sys.modules"
    subprocess.run([sys.executable, '-c', code, 'check', data], check=True, capture_output=True)


def test_the_training_folder_is_known_by_any_path(tiny_config, written, tmp_path):
    root = written('labelme')
    shutil.rmtree(root / 'test')
    run('train', tiny_config, '--data', root, '--work-dir', tmp_path / 'run')
    run('test', tiny_config, '--data', root / 'train' / '..', '--work-dir', tmp_path / 'run')
    assert json.loads((tmp_path / 'run/metrics.json').read_text())['split'] == 'val'


def test_a_stock_mmdet_config_takes_a_folder(data, tmp_path):
    (tmp_path / 'stock.py').write_text("_base_ = 'mmdet::retinanet/retinanet_r18_fpn_1x_coco.py'")
    small = [
        'model.backbone.init_cfg=None',
        'model.neck.out_channels=8',
        'model.bbox_head.in_channels=8',
        'model.bbox_head.feat_channels=8',
        'train_cfg.max_epochs=1',
    ]
    common = ['--data', data, '--work-dir', tmp_path / 'run']
    run('train', tmp_path / 'stock.py', *common, '--amp', '--cfg-options', *small)
    run('test', tmp_path / 'run/run_config.py', tmp_path / 'run/best.pth', *common)
    assert tuple(json.loads((tmp_path / 'run/metrics.json').read_text())['per_class']) == NAMES


def test_several_folders_train_one_model(tiny_config, written, tmp_path):
    first, second, folder = written('labelme'), tmp_path / 'second', tmp_path / 'run'
    shutil.rmtree(first / 'test')
    labelme(second, random_set(tmp_path / 'more', 1, names=('Boat', 'buoy')))
    shutil.rmtree(second / 'test')
    run('train', tiny_config, '--data', first, '--data', second, '--work-dir', folder)
    classes = read_description(folder / 'model.safetensors').classes
    assert [name.lower() for name in classes] == ['boat', 'buoy', 'oil rig', 'épave']
    run('test', tiny_config, '--data', second, '--work-dir', folder)
    assert json.loads((folder / 'metrics.json').read_text())['split'] == 'val'
