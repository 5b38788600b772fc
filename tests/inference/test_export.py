import json
import shutil
import subprocess
import sys
from dataclasses import replace

import numpy as np
import onnxruntime
import pytest
from PIL import Image

import mmorbit
from mmorbit.cli import main
from mmorbit.errors import MMOrbitError
from mmorbit.inference.export import graph
from mmorbit.shipped import shipped_models
from mmorbit.weights.portable import read_description, read_weights, write_model

SHIPS = [(40, 50, 80, 62), (300, 200, 312, 236)]


@pytest.fixture(autouse=True)
def on_a_processor_in_float32(monkeypatch):
    monkeypatch.setenv('MMORBIT_FLOAT32', '1')
    monkeypatch.setattr('mmorbit.inference.detector.which', lambda name: None)


@pytest.fixture(scope='module')
def ships(tmp_path_factory):
    """A run folder with sar-ships' weights and their export."""
    folder = tmp_path_factory.mktemp('ships')
    shutil.copy(shipped_models()['sar-ships'], folder / 'model.safetensors')
    assert main(['export', str(folder)]) == 0
    shutil.copy(folder / 'model.safetensors', folder / 'alone.safetensors')
    return folder


def assert_agree(exported, portable, image, **settings):
    ours, theirs = (mmorbit.Detector(one, **settings)(image) for one in (exported, portable))
    assert theirs
    for one in theirs[:5]:
        twin = min(
            ours,
            key=lambda other: (
                abs(np.subtract(other.box, one.box)).sum() + (other.label != one.label)
            ),
        )
        assert twin.label == one.label and twin.score == pytest.approx(one.score, abs=0.02)
        assert twin.box == pytest.approx(one.box, abs=0.5)


@pytest.mark.parametrize(
    ('shape', 'scale'), [((300, 400), None), ((257, 1500), None), ((300, 400), 1.3)]
)
def test_the_centre_head_agrees_at_any_size(ships, hulls, shape, scale):
    assert_agree(
        ships / 'model.onnx', ships / 'alone.safetensors', hulls(SHIPS, shape), scale=scale
    )


@pytest.mark.parametrize('keep_ratio', [False, True])
def test_an_ssd_agrees_however_it_frames_an_image(tiny_run, tmp_path, keep_ratio):
    described = read_description(source := tiny_run / 'model.safetensors')
    size = described.framing[0]['scale']
    framing = [dict(type='Resize', scale=size, keep_ratio=keep_ratio), dict(type='Pad', size=size)]
    described = replace(described, preprocessing=framing, window=None)
    write_model(model := tmp_path / 'ssd.safetensors', described, read_weights(source))
    out = tmp_path / 'other.onnx'
    assert main(['export', str(model), '--out', str(out)]) == 0
    image = np.random.default_rng(0).integers(0, 255, (size[0], size[0] - 20, 3), np.uint8)
    assert_agree(out, model, image, score_thr=0.02)


def test_onnxruntime_alone_runs_it(ships, hulls):
    image = np.full((200, 330, 1), 36, np.float32)
    inputs = dict(least_score=np.array(0.3, np.float32), zoom=np.array(1, np.float32))
    session = onnxruntime.InferenceSession(ships / 'model.onnx')
    assert session.run(None, dict(inputs, image=image))[0].shape == (0, 4)
    image[hulls(SHIPS[:1], (200, 330)) > 1000] = 160
    (box,), _, (label,) = session.run(None, dict(inputs, image=image))
    assert label == 0 and box == pytest.approx(SHIPS[0], abs=4)


def test_predicting_with_an_export_loads_no_torch(ships, hulls, tmp_path):
    Image.fromarray(hulls(SHIPS)).save(image := tmp_path / 'sea.png')
    program = (
        'import sys; sys.modules.update(torch=None, cv2=None, mmdet=None, onnx=None); '
        'from mmorbit.cli import main; sys.exit(main())'
    )
    arguments = ['predict', ships / 'model.onnx', image, '--out', tmp_path / 'out']
    subprocess.run([sys.executable, '-c', program, *arguments], check=True)
    assert len(json.loads((tmp_path / 'out/detections.json').read_bytes())) == 2


def test_an_export_is_used_until_its_model_changes(ships, tmp_path):
    folder = shutil.copytree(ships, tmp_path / 'run')
    assert mmorbit.Detector(folder).exported == folder / 'model.onnx'
    model = folder / 'model.safetensors'
    write_model(model, replace(read_description(model), threshold=0.9), read_weights(model))
    assert mmorbit.Detector(folder).exported is None


def test_a_damaged_export_is_named(ships, tmp_path):
    (path := tmp_path / 'cut.onnx').write_bytes((ships / 'model.onnx').read_bytes()[:5000])
    with pytest.raises(MMOrbitError, match=r'cut\.onnx is damaged'):
        mmorbit.Detector(path)


def test_a_graph_that_disagrees_is_not_written(ships, tmp_path, monkeypatch, error_line):
    monkeypatch.setattr(graph, '_resized', lambda size, step, zoom: (1.5 * size * zoom).floor())
    assert 'disagrees with PyTorch' in error_line('export', ships, '--out', tmp_path / 'a.onnx')
    assert not list(tmp_path.iterdir())


def test_a_mask_model_is_refused(tmp_path, error_line):
    assert 'only box models' in error_line(
        'export', 'spacecraft-parts', '--out', tmp_path / 'a.onnx'
    )
