"""Validation, testing and predicting read a scene alike."""

import pickle

import numpy as np
import pytest

import mmorbit
from label_writers import put, write_raster
from mmorbit.engine import ClasswiseCocoMetric


@pytest.fixture
def scenes(tmp_path, hulls):
    """Each is three windows wide, with ships across the seams."""
    ships = [(x, 20 + x % 50, x + 40, 32 + x % 50) for x in range(30, 2700, 170)]
    for number, split in enumerate(('train', 'val')):
        sides = (2800 + number, 96) * 2
        shares = [np.divide((x + 20, y + 6, 40, 12), sides) for x, y, *_ in ships]
        lines = ('0 {} {} {} {}'.format(*one) for one in shares)
        put(tmp_path / f'data/{split}/{split}.txt', '\n'.join(lines))
        write_raster(
            tmp_path / f'data/{split}/{split}.tif', hulls(ships, (96, 2800 + number))[None]
        )
    put(tmp_path / 'data/classes.txt', 'ship')
    return tmp_path / 'data'


def test_all_three_give_the_same_detections(scenes, tmp_path, monkeypatch):
    monkeypatch.setenv('MMORBIT_FLOAT32', '1')
    brief = {'train_dataloader.sampler.samples': 1, 'TargetMosaic.side': 64}
    run = mmorbit.train(
        'sar_fast', data=scenes, start='sar-ships', work_dir=tmp_path, epochs=1, cfg_options=brief
    )
    result = mmorbit.test(run, out=tmp_path / 'found.pkl')
    assert result.scores['AP50'] > 95 and result.scores['AP'] == pytest.approx(run.scores['AP'])
    (sample,) = pickle.loads((tmp_path / 'found.pkl').read_bytes())
    tested = sample['pred_instances']
    predicted = mmorbit.Detector(run, score_thr=0.02)(scenes / 'val/val.tif')
    kept = tested['bboxes'][tested['scores'] >= 0.02]  # weighing takes some below that
    boxes = sorted(kept.tolist()), sorted(one.box for one in predicted)
    assert np.allclose(*boxes, atol=0.01)
    assert len(list(tmp_path.glob('detections/*_x*_y0.jpg'))) == 3
    assert mmorbit.test(run, tta=True).scores['AP50'] > 95


def test_one_window_is_never_scored_as_its_scene():
    sample = dict(window=(0, 0, 9, 9), scene_shape=(9, 99), img_path='big.tif')
    with pytest.raises(mmorbit.MMOrbitError, match=r'big\.tif.*SceneHook'):
        ClasswiseCocoMetric().process({}, [sample])
