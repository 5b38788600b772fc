import json
import shutil

import pytest
import torch

import mmorbit
from label_writers import coco, random_set
from mmorbit.cli import main
from mmorbit.engine.trained import open_trained


@pytest.fixture(scope='module')
def data(tmp_path_factory):
    root = tmp_path_factory.mktemp('api')
    coco(root / 'data', random_set(root / 'originals', 0, count=20))
    return root / 'data'


@pytest.fixture(scope='module')
def recipe(root):
    return root / 'tests/tiny_sar_fast_config.py'


def test_check_counts_and_names(data):
    result = mmorbit.check(str(data))
    assert result.trainable and result.classes == ('boat', 'oil rig', 'épave')
    assert sum(result.images.values()) == 20 and result.format == 'coco'


def test_twice_in_one_process_gives_the_same_and_keeps_the_logs_apart(recipe, data, tmp_path):
    given = dict(data=data, epochs=2, batch_size=2, device='cpu')
    first, second, other = (
        mmorbit.train(recipe, work_dir=tmp_path / name, seed=seed, **given)
        for name, seed in (('a', 1), ('b', 1), ('c', 2))
    )
    weights = [open_trained(run.model).weights for run in (first, second, other)]
    torch.testing.assert_close(*weights[:2], rtol=0, atol=0)
    assert not torch.equal(*(one['bbox_head.conv_sides.weight'] for one in weights[1:]))
    assert first.steps == 2 * 24 // 2 and first.report.exists()
    for run in (first, second):
        (log,) = run.work_dir.glob('*/vis_data/scalars.json')
        assert sum('score/AP' in line for line in log.read_text().splitlines()) == 1
        result = mmorbit.test(run, split='val')
        assert result.scores['AP'] == pytest.approx(run.scores['AP'])
    assert mmorbit.test(first, tta=True).per_class.keys() == {'boat', 'oil rig', 'épave'}


def test_a_run_folder_alone_is_tested_and_its_config_is_not_run(tiny_run, tiny_config, tmp_path):
    folder = shutil.copytree(tiny_run, tmp_path / 'run')
    with (folder / 'run_config.py').open('a') as config:
        config.write('raise SystemExit\n')
    assert main(['test', str(folder)]) == 0
    expected = mmorbit.test(tiny_run, recipe=tiny_config, work_dir=tmp_path / 'other')
    scores = json.loads((folder / 'metrics.json').read_bytes())
    assert scores['AP50'] == pytest.approx(expected.scores['AP50'], abs=0.05)


@pytest.mark.parametrize(
    ('call', 'cause'),
    [
        (lambda: mmorbit.check('nowhere'), 'No folder at'),
        (lambda: mmorbit.check('.', units='watts'), '--units is watts'),
        (lambda: mmorbit.train('nothing'), 'No config at'),
        (lambda: mmorbit.train('mmdet::nothing.py'), 'mmdet has no config'),
        (lambda: mmorbit.train('sar_fast', epochs=0), '--epochs is 0'),
        (lambda: mmorbit.train('sar_fast', batch_size=0), '--batch-size is 0'),
        (lambda: mmorbit.train('sar_fast', max_minutes=-1), '--max-minutes is -1'),
        (lambda: mmorbit.train('sar_fast', device='abacus'), '--device abacus'),
        (lambda: mmorbit.train('sar_fast', backbone='nonet'), 'timm has no model'),
        (lambda: mmorbit.train('sar_fast', cfg_options={'Nothing.x': 1}), 'has no Nothing'),
        (lambda: mmorbit.test('sar-ships'), 'Pass --data'),
        (lambda: mmorbit.export('nowhere'), 'No model at'),
    ],
)
def test_mistakes_raise_our_error(call, cause, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(mmorbit.MMOrbitError, match=cause):
        call()


def test_fine_tuning_never_returns_less_than_its_start(recipe, data, tmp_path):
    start = mmorbit.train(recipe, data=data, work_dir=tmp_path / 'start', epochs=8)
    ruinous = {'optim_wrapper.optimizer.lr': 0.9}
    tuned = mmorbit.train(
        recipe, data=data, start=start, work_dir=tmp_path / 'tuned', epochs=1, cfg_options=ruinous
    )
    before, after = (open_trained(run.model) for run in (start, tuned))
    assert start.scores['AP'] > 0 and after.threshold == before.threshold
    torch.testing.assert_close(after.weights, before.weights)
