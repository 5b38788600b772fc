import numpy as np
import pytest
from mmengine import load
from PIL import Image
from scipy.ndimage import uniform_filter

import mmorbit
from label_writers import put
from mmorbit.inference.contrast import weighed_by_contrast
from mmorbit.structures import Instances

BOX = (100, 100, 112, 106)


def sea(spread, seed=0):
    grey = np.random.default_rng(seed).normal(60, spread, (256, 256))
    grey[100:106, 100:112] = 110
    return grey.clip(1, 255).astype(np.uint8)


def weighed(grey, box=BOX, score=0.5):
    found = Instances(np.array([box], float), np.zeros(1, int), np.array([score]))
    return weighed_by_contrast(found, grey[..., None]).scores[0]


@pytest.mark.parametrize('spread', [5, 15, 20, 25])
def test_the_odds_go_with_the_root_of_a_two_parameter_cfar(spread):
    smooth = uniform_filter((grey := sea(spread)).astype(float), 3)
    contrast = (110 - smooth[130:].mean()) / smooth[130:].std()
    score = weighed(grey)
    assert score / (1 - score) == pytest.approx(min(contrast / 12, 1) ** 0.5, rel=0.07)


def test_a_brighter_neighbour_and_fill_change_little():
    alone, crowded, bordered = sea(18), sea(18), sea(18)
    crowded[120:128, 80:130], bordered[:, :90] = 255, 0
    assert weighed(alone) < 0.48
    assert [weighed(crowded), weighed(bordered)] == pytest.approx([weighed(alone)] * 2, abs=0.015)


def test_no_score_rises_or_is_lost_wherever_its_box_lies():
    rng, grey = np.random.default_rng(0), sea(40)
    grey[:128, :64] = 0
    for _ in range(50):
        box, score = np.sort(rng.uniform(-20, 280, (2, 2)), axis=0).ravel(), rng.random()
        assert 0.4 * score < weighed(grey, box, score) <= score + 1e-9
    assert weighed(grey, (0, 0, 256, 256)) == 0.5  # it has no background


def test_testing_weighs_a_faint_ship_as_predicting_does(tmp_path):
    pixels = np.random.default_rng(0).rayleigh(30, (256, 256))
    pixels[100:112, 100:140] += 60
    Image.fromarray(pixels.clip(1, 255).astype(np.uint8)).save(file := tmp_path / 'a.png')
    put(tmp_path / 'a.txt', '0 0.47 0.41 0.16 0.05')
    put(tmp_path / 'classes.txt', 'ship')
    detector, out = mmorbit.Detector('sar-ships', score_thr=0.05), tmp_path / 'run/found.pkl'
    predicted = detector(file)[0].score
    mmorbit.test('sar-ships', data=tmp_path, split='all', work_dir=out.parent, out=out)
    tested = load(out)[0]['pred_instances']['scores'].max()
    detector.description.network['test_cfg']['weigh_contrast'] = False
    assert abs(tested - predicted) < (detector(file)[0].score - predicted) / 2
