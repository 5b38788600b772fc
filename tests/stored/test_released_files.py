"""Files in the forms of release 0.1.0. The archive is of 96 steps of a tiny `sar_fast` on GO."""

import json
import shutil
from pathlib import Path

import onnx
import pytest

import mmorbit
from mmorbit.shipped import shipped_models


@pytest.fixture
def run(tmp_path):
    shutil.unpack_archive(Path(__file__).with_name('run-0.1.0.tar.xz'), tmp_path)
    return tmp_path


@pytest.fixture
def old(tmp_path):
    """The export of `sar-ships`, with the inputs, outputs and description that it had then."""
    model = onnx.load(shipped_models()['sar-ships'].with_suffix('.onnx'))
    graph, names = model.graph, {'score_thr': 'least_score'}
    for value in (*graph.input, *graph.initializer, *graph.value_info):
        value.name = names.get(value.name, value.name)
    for node in graph.node:
        node.input[:] = [names.get(name, name) for name in node.input]
    del graph.output[3]  # the corners
    (entry,) = (one for one in model.metadata_props if one.key == 'mmorbit')
    fields = json.loads(entry.value)
    rule = fields.pop('preprocess')['rule'] | dict(integer_units='amplitude')
    del rule['dual_pol'], fields['echoes']
    fields['preprocessing'] = [
        dict(type='LoadImageFromFile', color_type='unchanged'),
        dict(type='Radiometry', **rule),
        dict(type='Resize', scale_factor=1.0, keep_ratio=True),
    ]
    entry.value = json.dumps(fields | dict(format_version=1, window=1280, spacing=None))
    onnx.save(model, path := tmp_path / 'old.onnx')
    return path


def test_its_model_scores_as_its_checkpoint_does(run):
    by_model = mmorbit.test(run)
    by_checkpoint = mmorbit.test(run / 'best.pth', recipe=run / 'run_config.py', work_dir=run)
    assert 0 < by_model.scores['AP50'] == by_checkpoint.scores['AP50']
    assert list(by_model.per_class) == ['dihedral', 'plate', 'cylinder']


def test_its_export_predicts_and_takes_a_threshold(old, hulls):
    pytest.importorskip('onnxruntime')
    image = hulls([(40, 50, 80, 62)])
    for threshold in (None, 0.001, 1):
        found = mmorbit.Detector(old, score_thr=threshold)(image)
        now = mmorbit.Detector('sar-ships', 'cpu', score_thr=threshold)(image)
        assert [(one.box, one.score) for one in found] == [(one.box, one.score) for one in now]
        assert bool(found) == (threshold != 1)


def test_it_resumes(run):
    longer = {'train_cfg.max_epochs': 13, 'train_cfg.val_interval': 1}
    result = mmorbit.train(run / 'run_config.py', work_dir=run, resume=True, cfg_options=longer)
    assert result.steps == 104 and not (run / 'earlier').exists()
