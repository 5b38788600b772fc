import json
import pickle
import shutil
import subprocess
import sys
from copy import deepcopy
from dataclasses import replace

import numpy as np
import onnx
import onnxruntime
import pytest
import shapely
import torch
from mmdet.registry import MODELS
from mmengine import Config
from PIL import Image

import mmorbit
from mmorbit.cli import main
from mmorbit.datasets import SpacecraftDataset
from mmorbit.errors import MMOrbitError
from mmorbit.exporting import framing
from mmorbit.model_file.portable import (
    ModelDescription,
    read_description,
    read_weights,
    write_model,
)
from mmorbit.model_file.preprocess import Preprocess
from mmorbit.shipped import shipped_models

SHIPS = [(40, 50, 80, 62), (300, 200, 312, 236)]


@pytest.fixture(autouse=True)
def on_a_processor_in_float32(monkeypatch):
    monkeypatch.setenv('MMORBIT_FLOAT32', '1')
    monkeypatch.setattr('mmorbit.detector._has_gpu', lambda: False)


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
        if one.mask is None:
            assert twin.box == pytest.approx(one.box, abs=0.5)
        else:
            assert (twin.shape ^ one.shape).area < 0.05 * one.shape.area


@pytest.mark.parametrize(
    ('shape', 'scale'), [((300, 400), None), ((257, 1500), None), ((300, 400), 1.3)]
)
def test_the_centre_head_agrees_at_any_size(ships, hulls, shape, scale):
    assert_agree(
        ships / 'model.onnx', ships / 'alone.safetensors', hulls(SHIPS, shape), scale=scale
    )


@pytest.mark.parametrize(
    ('keep_ratio', 'padding'),
    [
        (False, dict(pad_divisor=32)),
        (True, dict(pad_value=(9, 99, 200))),
        (False, dict(pad_to_square=True, pad_first=True)),
    ],
)
def test_an_ssd_agrees_however_it_frames_an_image(tiny_run, tmp_path, keep_ratio, padding):
    described = read_description(source := tiny_run / 'model.safetensors')
    size = described.preprocess.size
    framing = Preprocess(
        size=size, keep_ratio=keep_ratio, pad_size=size if keep_ratio else None, **padding
    )
    described = replace(described, preprocess=framing)
    write_model(model := tmp_path / 'ssd.safetensors', described, read_weights(source))
    out = tmp_path / 'other.onnx'
    assert main(['export', str(model), '--out', str(out)]) == 0
    image = np.random.default_rng(0).integers(0, 255, (size[0], size[0] - 20, 3), np.uint8)
    assert_agree(out, model, image, score_thr=0.02)


def test_onnxruntime_alone_runs_it(ships, hulls):
    image = np.full((200, 330, 1), 36, np.float32)
    session = onnxruntime.InferenceSession(ships / 'model.onnx')
    assert session.run(None, dict(image=image))[0].shape == (0, 4)
    image[hulls(SHIPS[:1], (200, 330)) > 1000] = 160
    (box,), _, (label,), _ = session.run(None, dict(image=image))
    assert label == 0 and box == pytest.approx(SHIPS[0], abs=4)
    assert not len(session.run(None, dict(image=image, score_thr=np.ones((), np.float32)))[0])


def predict_without_torch(model, image):
    program = (
        'import sys; sys.modules.update(torch=None, cv2=None, mmdet=None, onnx=None); '
        'from mmorbit.cli import main; sys.exit(main())'
    )
    arguments = ['predict', model, image, '--out', image.parent / 'out']
    subprocess.run([sys.executable, '-c', program, *arguments], check=True)
    return json.loads((image.parent / 'out/detections.json').read_bytes())


def test_predicting_with_an_export_loads_no_torch(ships, hulls, tmp_path):
    Image.fromarray(hulls(SHIPS)).save(image := tmp_path / 'sea.png')
    assert len(predict_without_torch(ships / 'model.onnx', image)) == 2


def test_without_onnxruntime_pytorch_predicts_and_an_export_says_why_not(
    ships, hulls, monkeypatch, error_line
):
    monkeypatch.setitem(sys.modules, 'onnxruntime', None)
    assert len(mmorbit.Detector('sar-ships')(hulls(SHIPS))) == 2
    assert 'needs onnxruntime' in error_line('predict', ships / 'model.onnx', 'sea.png')
    assert 'needs onnxruntime' in error_line('export', ships)


def test_an_export_tells_no_path(ships, root):
    content = (ships / 'model.onnx').read_bytes()
    assert str(root).encode() not in content and b'site-packages' not in content


def test_an_export_is_used_until_its_model_changes(ships, tmp_path):
    folder = shutil.copytree(ships, tmp_path / 'run')
    assert mmorbit.Detector(folder).exported == folder / 'model.onnx'
    model = folder / 'model.safetensors'
    write_model(model, replace(read_description(model), threshold=0.9), read_weights(model))
    assert mmorbit.Detector(folder).exported is None


def test_an_export_whose_inputs_are_all_required_still_runs(ships, hulls, tmp_path):
    """That is how the first ones were written."""
    graph = onnx.load(ships / 'model.onnx')
    del graph.graph.initializer[-2:]
    onnx.save(graph, first := tmp_path / 'first.onnx')
    assert len(onnxruntime.InferenceSession(first).get_inputs()) == 3
    assert_agree(first, ships / 'model.onnx', hulls(SHIPS))


def test_a_new_detector_can_be_sent_to_another_process(ships, hulls):
    assert len(pickle.loads(pickle.dumps(mmorbit.Detector(ships)))(hulls(SHIPS))) == 2


def test_a_damaged_export_is_named(ships, tmp_path):
    (path := tmp_path / 'cut.onnx').write_bytes((ships / 'model.onnx').read_bytes()[:5000])
    with pytest.raises(MMOrbitError, match=r'cut\.onnx is damaged'):
        mmorbit.Detector(path)


@pytest.mark.parametrize('model', ['sar-ships', 'spacecraft-parts'])
def test_a_graph_that_disagrees_is_not_written(model, tmp_path, monkeypatch, error_line):
    monkeypatch.setattr(framing, '_resized', lambda size, step, zoom: (1.5 * size * zoom).floor())
    assert 'disagrees with PyTorch' in error_line('export', model, '--out', tmp_path / 'a.onnx')
    assert not list(tmp_path.iterdir())


@pytest.fixture(scope='module')
def parts(tmp_path_factory):
    out = tmp_path_factory.mktemp('parts') / 'parts.onnx'
    assert main(['export', 'spacecraft-parts', '--out', str(out)]) == 0
    return out


@pytest.fixture(scope='module')
def render():
    pipeline = [dict(type='LoadImageFromFile')]
    return SpacecraftDataset(split='train', spacecraft=4, views=2, size=256, pipeline=pipeline)[0][
        'img'
    ]


@pytest.mark.parametrize('margin', [0, 200])  # with which it takes a closer look
def test_the_voting_head_agrees(parts, render, margin):
    assert_agree(parts, 'spacecraft-parts', np.pad(render, ((margin, 0), (0, 2 * margin), (0, 0))))


def test_the_graph_of_a_refinement_pass_sees_what_pytorch_does(root, tmp_path):
    torch.manual_seed(0)
    network = Config.fromfile(root / 'tests/tiny_rsd_fast_config.py').model
    built = MODELS.build(deepcopy(network)).eval()
    built.mask_head.conv_votes.weight.data *= 100  # or its maps would be nearly flat
    weights = {key: value.numpy() for key, value in built.state_dict().items()}
    described = ModelDescription(['a', 'b'], network.to_dict(), Preprocess(size=(96, 96)), 0.5)
    write_model(model := tmp_path / 'model.safetensors', described, weights)
    backend = mmorbit.Detector(mmorbit.export(model).path).backend
    image = np.random.default_rng(0).integers(0, 255, (96, 96, 3), np.uint8)
    view = {'window': (10, 20, 60, 55), 'enlarged': [63, 90]}
    _, embeddings, _ = backend.session.run(None, backend.inputs(image, **view))
    framed = built.data_preprocessor({'inputs': [torch.from_numpy(image).permute(2, 0, 1)]})
    expected = built._nearer(framed['inputs'][0], *view.values()).embeddings
    assert abs(embeddings - expected)[:4].max() < 0.01 * np.ptp(expected[0])


def test_outlining_with_an_export_loads_no_torch(render, tmp_path):
    Image.fromarray(render[..., ::-1]).save(image := tmp_path / 'craft.png')
    assert 'segmentation' in predict_without_torch('spacecraft-parts', image)[0]


def test_a_mask_model_in_int8_outlines_the_same_parts(parts, render, tmp_path, monkeypatch):
    data, out = tmp_path / 'renders', tmp_path / 'int8.onnx'
    assert main(['render', '--built-in=4', '--views=6', '--size=256', f'--out={data}']) == 0
    monkeypatch.setattr('mmorbit.exporting.MAX_AP_LOST', 100)  # so few images are noisy
    assert main(['export', 'spacecraft-parts', f'--data={data}', f'--out={out}']) == 0
    assert out.stat().st_size < parts.stat().st_size / 3
    small, full = (
        shapely.union_all([one.shape for one in mmorbit.Detector(model)(render)])
        for model in (out, parts)
    )
    assert (small ^ full).area < 0.1 * full.area


def test_mask_rcnn_agrees_and_may_find_nothing(root, render, tmp_path):
    torch.manual_seed(0)
    network = Config.fromfile(root / 'tests/tiny_rsd_config.py').model
    weights = {
        key: value.numpy() for key, value in MODELS.build(deepcopy(network)).state_dict().items()
    }
    weights['roi_head.mask_head.conv_logits.weight'] *= 300  # or all its pixels would be near 0.5
    weights['roi_head.mask_head.conv_logits.bias'] *= 0
    framing = Preprocess(size=(128, 128))
    described = ModelDescription(['wing', 'dish'], network.to_dict(), framing, 0.05)
    write_model(model := tmp_path / 'rsd.safetensors', described, weights)
    out = tmp_path / 'other.onnx'
    assert main(['export', str(model), '--out', str(out)]) == 0
    for image in (render[::2, ::2], render[:70, 60:188]):
        assert_agree(
            out, model, np.random.default_rng(0).integers(0, 30, image.shape, np.uint8) | image
        )
    assert mmorbit.Detector(out, score_thr=1)(render) == []
