"""Files as release 0.1.0 wrote them. The archive is of 96 steps of a tiny `sar_fast` on GO."""

import shutil
from pathlib import Path

import pytest

import mmorbit


@pytest.fixture
def run(tmp_path):
    shutil.unpack_archive(Path(__file__).with_name('run-0.1.0.tar.xz'), tmp_path)
    return tmp_path


def test_its_model_scores_as_its_checkpoint_does(run):
    by_model = mmorbit.test(run)
    by_checkpoint = mmorbit.test(run / 'best.pth', recipe=run / 'run_config.py', work_dir=run)
    assert 0 < by_model.scores['AP50'] == by_checkpoint.scores['AP50']
    assert list(by_model.per_class) == ['dihedral', 'plate', 'cylinder']


def test_its_export_predicts_and_takes_a_threshold(hulls):
    pytest.importorskip('onnxruntime')
    old, image = Path(__file__).with_name('sar-ships-0.1.0.onnx'), hulls([(40, 50, 80, 62)])
    for threshold in (None, 0.001, 1):
        found = mmorbit.Detector(old, score_thr=threshold)(image)
        assert found == mmorbit.Detector('sar-ships', 'cpu', score_thr=threshold)(image)
        assert bool(found) == (threshold != 1)


def test_it_resumes(run):
    longer = {'train_cfg.max_epochs': 13, 'train_cfg.val_interval': 1}
    result = mmorbit.train(run / 'run_config.py', work_dir=run, resume=True, cfg_options=longer)
    assert result.steps == 104 and not (run / 'earlier').exists()
