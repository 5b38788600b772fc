import json
import re

import numpy as np
import pytest
from mmdet.apis import inference_detector, init_detector
from mmengine.config import Config
from PIL import Image

import mmorbit
from mmorbit.cli import main
from mmorbit.data.fitting.scale import fit_scale
from mmorbit.model_file.portable import read_description
from mmorbit.structures import LabelledImage, Target


def run(*arguments):
    assert main([str(argument) for argument in arguments]) == 0


def water(boxes, shape=(48, 48), seed=0):
    pixels = np.random.default_rng(seed).rayleigh(10, shape)
    for x1, y1, x2, y2 in boxes:
        pixels[y1:y2, x1:x2] = 220
    return pixels.astype(np.uint8)


@pytest.fixture(scope='module')
def config(root):
    return root / 'tests/tiny_sar_fast_config.py'


@pytest.fixture(scope='module')
def ships(tmp_path_factory):
    """Ships of 12 by 6 px, which training will enlarge."""
    folder, rng = tmp_path_factory.mktemp('ships'), np.random.default_rng(0)
    for number in range(20):
        x, y = rng.integers(2, 34, 2).tolist()
        Image.fromarray(water([(x, y, x + 12, y + 6)], seed=number)).save(folder / f'{number}.png')
        shape = dict(label='ship', shape_type='rectangle', points=[[x, y], [x + 12, y + 6]])
        labels = dict(imagePath=f'{number}.png', shapes=[shape])
        (folder / f'{number}.json').write_text(json.dumps(labels))
    return folder


@pytest.fixture(scope='module')
def trained(config, ships, tmp_path_factory):
    run('train', config, '--data', ships, '--work-dir', folder := tmp_path_factory.mktemp('run'))
    return folder


def test_it_learns_a_folder(config, ships, trained, tmp_path):
    run('test', config, trained, '--data', ships, '--work-dir', tmp_path)
    assert json.loads((tmp_path / 'metrics.json').read_bytes())['AP50'] > 90
    described = read_description(trained / 'model.safetensors')
    assert (described.preprocess.scale, described.preprocess.window) == (2, 640)


@pytest.mark.parametrize(
    ('shape', 'enlarged'), [((48, 60), 1), ((100, 900), 1), ((48, 60), 4), ((100, 700), 3)]
)
def test_a_ship_is_found_whatever_the_size_of_its_image(trained, shape, enlarged):
    box = np.array([shape[1] - 30, 20, shape[1] - 18, 26])
    image = water([box], shape).repeat(enlarged, axis=0).repeat(enlarged, axis=1)
    scale = None if enlarged == 1 else 1 / enlarged
    best = mmorbit.Detector(trained, scale=scale, score_thr=0.05)(image)[0]
    first, last = np.reshape(best.box, (2, 2)) / enlarged
    # The training is brief and differs between processors; a wrong scale would be off by far more.
    assert (first + last) / 2 == pytest.approx((box[:2] + box[2:]) / 2, abs=3)
    assert last - first == pytest.approx((12, 6), rel=0.5)
    assert best.axis == pytest.approx(90, abs=20)


def test_a_chip_gives_mmdets_own_boxes(trained, ships, monkeypatch):
    monkeypatch.setenv('MMORBIT_FLOAT32', '1')
    stock = init_detector(trained / 'run_config.py', str(trained / 'best.pth'), 'random', 'cpu')
    theirs = inference_detector(stock, str(ships / '0.png')).pred_instances
    ours = mmorbit.Detector(trained, score_thr=0.02)(ships / '0.png')
    assert np.allclose(ours[0].box, theirs.bboxes[0], atol=0.05)


def test_mstar_trains_at_17_degrees_and_tests_at_15(config, mstar_tree, tmp_path, capsys):
    (mstar_tree / '15_DEG/D7/HB0.png').unlink()
    brief = ('--cfg-options', 'train_cfg.max_epochs=1', 'train_cfg.val_interval=1')
    for command in ('train', 'test'):
        run(command, config, '--data', mstar_tree, '--work-dir', tmp_path / 'run', *brief)
    assert '11 test images' in capsys.readouterr().out
    assert read_description(tmp_path / 'run/model.safetensors').classes == ['2S1', 'D7', 'T62']


def test_mstar_trains_from_phoenix_files_alone(config, mstar_tree, tmp_path):
    for picture in list(mstar_tree.rglob('*.png')):
        magnitude = np.array(Image.open(picture)) / 255
        header = '\n[PhoenixHeaderVer01.04]\nPhoenixHeaderLength= 00256\n'
        header += 'NumberOfRows= {}\nNumberOfColumns= {}\n[EndofPhoenixHeader]\n'
        content = np.array([magnitude, 0 * magnitude], '>f4').tobytes()
        picture.with_suffix('.015').write_bytes(
            header.format(*magnitude.shape).encode().ljust(256) + content
        )
        picture.unlink()
    run('train', config, '--data', mstar_tree, '--work-dir', tmp_path / 'run', '--epochs', 1)
    assert read_description(tmp_path / 'run/model.safetensors').classes == ['2S1', 'D7', 'T62']


def test_a_start_that_resizes_to_a_size_is_refused(config, ships, tiny_run, tmp_path, error_line):
    line = error_line('train', config, '--data', ships, '--from', tiny_run, '--work-dir', tmp_path)
    assert 'Use the recipe that it was trained with' in line


@pytest.mark.parametrize(
    ('lengths', 'scale'), [([40], 1), ([8], 3), ([1], 4), ([512], 0.5), ([8, 8, 128, 128, 8], 2)]
)
def test_the_scale_suits_the_targets(lengths, scale):
    targets = tuple(Target('ship', (0, 0, length, 1)) for length in lengths)
    assert fit_scale([LabelledImage('scene.tif', 600, 600, targets)]) == scale


def test_scarce_targets_raise_the_decay_of_a_fresh_run(config, ships, trained, capsys):
    def optimizer(*options):
        capsys.readouterr()
        run('config', config, '--data', ships, *options)
        return Config.fromstring(capsys.readouterr().out, '.py').optim_wrapper.optimizer

    fresh, tuned = optimizer(), optimizer('--from', trained)
    assert (fresh.weight_decay, tuned.weight_decay) == pytest.approx((0.5, 0.05))


def test_int8_is_kept_only_if_it_scores_as_well(trained, ships, tmp_path, monkeypatch, capsys):
    pytest.importorskip('onnxruntime')
    sizes = []
    for allowed in (-100, 20):
        monkeypatch.setattr('mmorbit.exporting.MAX_AP_LOST', allowed)
        run('export', trained, '--data', ships, '--out', out := tmp_path / f'{allowed}.onnx')
        sizes.append(out.stat().st_size)
        best = mmorbit.Detector(out, score_thr=0.05)(water([(20, 20, 32, 26)]))[0]
        assert best.centre == pytest.approx((26, 23), abs=3)
    assert re.findall('it is in (.*)[.]', capsys.readouterr().out) == ['float32', 'int8']
    assert sizes[1] < 0.8 * sizes[0]


def test_a_start_lowers_the_rate_for_its_own_classes_and_raises_it_for_others(
    config, ships, mstar_tree, trained, capsys
):
    rates = []
    for data in (ships, mstar_tree):
        capsys.readouterr()
        run('config', config, '--data', data, '--from', trained)
        rates.append(Config.fromstring(capsys.readouterr().out, '.py').optim_wrapper.optimizer.lr)
    assert rates == pytest.approx([0.01 * 18 / 1000, 0.04])
