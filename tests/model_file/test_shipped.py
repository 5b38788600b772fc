import shutil

import numpy as np
import pytest
from PIL import Image
from pycocotools.coco import COCO

import mmorbit
from mmorbit.cli import main
from mmorbit.errors import MMOrbitError
from mmorbit.model_file import dinov2
from mmorbit.model_file.exported import export_of
from mmorbit.model_file.imagenet import locate_weights
from mmorbit.model_file.portable import read_weights
from mmorbit.shipped import shipped_models
from mmorbit.synthetic.spacecraft.designs import design_craft
from mmorbit.synthetic.spacecraft.photographs import photograph
from mmorbit.synthetic.spacecraft.settings import Settings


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


@pytest.fixture(scope='module')
def craft():
    """A render in grey, and its mask."""
    rng = np.random.default_rng(5)
    taken = next(photograph(design_craft(rng), 1, Settings(256, (0.8, 0.8), planet_share=0), rng))
    return np.asarray(taken.picture.convert('L')), taken.depth > 0


def iou_with(truth, image):
    found = mmorbit.Detector('spacecraft-parts')(image)
    drawn = np.any([one.whole_mask(*truth.shape) for one in found], axis=0)
    return (drawn & truth).sum() / (drawn | truth).sum()


@pytest.mark.parametrize(('bits', 'suffix'), [(8, 'png'), (12, 'tif'), (16, 'png')])
def test_spacecraft_parts_takes_grey_frames_of_any_depth(craft, tmp_path, bits, suffix):
    grey, truth = craft
    frame = grey if bits == 8 else grey.astype(np.uint16) << bits - 8
    Image.fromarray(frame).save(file := tmp_path / f'frame.{suffix}')
    assert iou_with(truth, file) > 0.7


def test_spacecraft_parts_finds_a_small_craft_in_a_large_frame(craft):
    grey, truth = (
        np.pad(one, ((300, 1500), (2200, 500))) for one in (craft[0] * craft[1], craft[1])
    )
    assert iou_with(truth, grey) > 0.7


def test_dinov2_comes_from_a_given_folder_if_it_is_the_right_one(tmp_path, monkeypatch):
    model, public = shipped_models()['spacecraft-parts'], locate_weights(dinov2.SOURCE)
    monkeypatch.setenv('MMORBIT_DINOV2', str(tmp_path))
    (file := tmp_path / 'model.safetensors').write_bytes(b'other')
    with pytest.raises(MMOrbitError, match=r'model\.safetensors is missing or is not the DINOv2'):
        read_weights(model)
    shutil.copyfile(public, file)
    assert sum(weight.nbytes for weight in read_weights(model).values()) > 88e6


def test_the_shipped_graph_is_current_and_needs_its_model(tmp_path):
    pytest.importorskip('onnxruntime')
    graph = export_of(shipped_models()['spacecraft-parts'])
    with pytest.raises(MMOrbitError, match=r'needs the spacecraft-parts\.safetensors'):
        mmorbit.Detector(graph.copy_into(tmp_path))


def test_colour_masks_of_outside_pictures_are_scored_as_they_are(real_data, tmp_path):
    for kind in ('images', 'masks'):
        (tmp_path / kind).mkdir()
        for name in ('1011.png', '1029.png'):
            (real_data / 'spacecraft/labelled' / kind / name).copy_into(tmp_path / kind)
    result = mmorbit.test(
        'spacecraft-parts', data=tmp_path, work_dir=tmp_path / 'work_dirs', mask_ids='class'
    )
    assert min(result.per_class[name]['IoU'] for name in ('antenna', 'body', 'solar_wing')) > 0.4


@pytest.mark.parametrize('model', ['sar-ships', 'sar-ships-large'])
def test_sar_ships_finds_ships_and_its_export_is_current(hulls, model):
    pytest.importorskip('onnxruntime')
    ships = [(40, 50, 80, 62), (300, 200, 312, 236), (200, 100, 212, 106)]
    found = mmorbit.Detector(model)(hulls(ships))
    assert np.allclose(sorted(one.box for one in found), sorted(ships), atol=4)
    assert export_of(shipped_models()[model])


@pytest.mark.parametrize('name', ['umbra_mount_yasur.tiff', 'Spain_7370579_S1Hand.tif'])
def test_sar_ships_knows_land(real_data, name):
    assert len(mmorbit.Detector('sar-ships')(real_data / 'rasters' / name)) <= 1
