import numpy as np
import pytest
from mmdet.apis import inference_detector, init_detector
from mmdet.registry import DATASETS
from PIL import Image
from rasterio import Affine

import mmorbit
from mmorbit.data.fitting.spacing import window_spacing
from mmorbit.errors import MMOrbitError
from mmorbit.structures import LabelledImage


def test_a_chip_gives_mmdets_own_boxes(tiny_run, monkeypatch):
    monkeypatch.setenv('MMORBIT_FLOAT32', '1')
    stock = init_detector(tiny_run / 'run_config.py', str(tiny_run / 'best.pth'), 'random', 'cpu')
    chip = DATASETS.build(stock.cfg.test_dataloader.dataset).get_data_info(0)['img_path']
    theirs = inference_detector(stock, chip).pred_instances
    theirs = theirs[(theirs.bboxes[:, 2:] > theirs.bboxes[:, :2]).all(dim=1)][:5]
    ours = mmorbit.Detector(tiny_run, score_thr=0.02)(chip)[:5]
    assert [one.score for one in ours] == pytest.approx(theirs.scores.tolist(), abs=1e-4)
    assert np.allclose([one.box for one in ours], theirs.bboxes, atol=0.05)


def test_a_model_of_8_bit_chips_refuses_other_values(tiny_run, sea):
    with pytest.raises(MMOrbitError, match='holds uint16'):
        mmorbit.Detector(tiny_run)(sea())


def test_training_notes_the_ground_that_a_window_covers(sea, geotiff):
    scene = geotiff(sea(), crs=32731, transform=Affine(2, 0, 500_000, 0, -2, 5e6))
    images = [LabelledImage(str(scene), 400, 300, ())]
    assert window_spacing(images, 100) == pytest.approx(2, rel=1e-3)
    assert window_spacing(images, 800) == pytest.approx(1, rel=1e-3)  # enlarged to fit
    Image.new('L', (9, 9)).save(chip := scene.with_name('chip.jpg'))
    assert window_spacing([LabelledImage(str(chip), 9, 9, ())], 100) is None
