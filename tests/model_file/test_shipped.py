import numpy as np
import pytest
from pycocotools.coco import COCO

import mmorbit
from mmorbit.cli import main
from mmorbit.model_file.exported import export_of
from mmorbit.shipped import shipped_models


def test_each_shipped_model_is_small_and_has_a_card(root):
    assert 'spacecraft-parts' in shipped_models()
    for name, path in shipped_models().items():
        assert path.stat().st_size <= 15e6 and (root / f'docs/{name}.md').exists()


def test_spacecraft_parts_outlines_the_wings_of_new_spacecraft(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert main(['render', '--paper', '--built-in=3', '--views=3', '--seed=77', '--out=.']) == 0
    labels, detector, both, either = COCO('train.json'), mmorbit.Detector('spacecraft-parts'), 0, 0
    for number, image in labels.imgs.items():
        wings = labels.loadAnns(labels.getAnnIds(number, labels.getCatIds(['solar_wing'])))
        true = sum(map(labels.annToMask, wings), np.zeros((512, 512))) > 0
        found = [one for one in detector(image['file_name']) if one.label == 'solar_wing']
        drawn = sum((one.whole_mask(512, 512) for one in found), np.zeros((512, 512))) > 0
        both, either = both + (true & drawn).sum(), either + (true | drawn).sum()
    assert both / either == pytest.approx(1, abs=0.25)


def test_sar_ships_finds_ships_and_its_export_is_current(hulls):
    pytest.importorskip('onnxruntime')
    ships = [(40, 50, 80, 62), (300, 200, 312, 236), (200, 100, 212, 106)]
    found = mmorbit.Detector('sar-ships')(hulls(ships))
    assert np.allclose(sorted(one.box for one in found), sorted(ships), atol=4)
    assert export_of(shipped_models()['sar-ships'])


@pytest.mark.parametrize('name', ['umbra_mount_yasur.tiff', 'Spain_7370579_S1Hand.tif'])
def test_sar_ships_knows_land(real_data, name):
    assert len(mmorbit.Detector('sar-ships')(real_data / 'rasters' / name)) <= 1
