import numpy as np
import pytest
from mmdet.registry import DATASETS
from scipy import ndimage

from label_writers import put, write_raster
from mmorbit.autoconfig.loading import load_recipe
from mmorbit.autoconfig.training import Wishes, prepare_training
from mmorbit.data.folder import LabelOptions
from mmorbit.data.index import DataSource
from mmorbit.datasets import FixedLengthSampler
from mmorbit.errors import MMOrbitError


def config_for(root, tiny_config):
    config, options = load_recipe(tiny_config, {}, None)
    prepare_training(config, options, DataSource(root, LabelOptions()), Wishes(), print)
    return config


def bright_boxes(inputs):
    regions = ndimage.find_objects(ndimage.label(inputs[0].numpy() > 110)[0])
    return np.array([(x.start, y.start, x.stop, y.stop) for y, x in regions], 'f4').reshape(-1, 4)


@pytest.fixture
def scenes(tmp_path):
    """16-bit scenes several windows wide, with 35 ships of 10 x 6 pixels each."""
    rng = np.random.default_rng(0)
    for split in ('train', 'val', 'test'):
        pixels, lines = rng.uniform(900, 1100, (1, 250, 350)).astype(np.uint16), []
        for x, y in np.mgrid[:350:50, :250:50].reshape(2, -1).T + rng.integers(0, 35, (35, 2)):
            pixels[0, y : y + 6, x : x + 10] = 13_000
            lines.append(f'0 {(x + 5) / 350} {(y + 3) / 250} {10 / 350} {6 / 250}')
        put(tmp_path / split / f'{split}-scene.txt', '\n'.join(lines))
        write_raster(tmp_path / split / f'{split}-scene.tif', pixels)
    return tmp_path


def test_training_windows_are_native_and_their_boxes_follow_the_pixels(scenes, tiny_config):
    settings = config_for(scenes, tiny_config).train_dataloader.dataset
    steps = [s for s in settings.pipeline if s.type not in ('SaliencyAugment', 'RotateShiftMirror')]
    dataset, before = DATASETS.build({**settings, 'pipeline': steps}), set(scenes.rglob('*'))
    windows, whole = set(), 0
    for draw in FixedLengthSampler(dataset, 100):
        item = dataset[draw]
        seen = bright_boxes(item['inputs'])
        areas = (seen[:, 2:] - seen[:, :2]).prod(axis=1)
        labelled = item['data_samples'].gt_instances.bboxes.numpy()
        assert sorted(labelled.tolist()) == sorted(seen[areas > 15].tolist())
        windows.add(item['data_samples'].window)
        whole += (areas == 60).any()
    assert len(windows) > 90 and whole > 70
    assert set(scenes.rglob('*')) == before


def test_a_scene_is_scored_with_all_its_targets(scenes, tiny_config):
    dataset = DATASETS.build(config_for(scenes, tiny_config).test_dataloader.dataset)
    (sample,) = (item['data_samples'] for item in map(dataset.__getitem__, range(len(dataset))))
    assert 0 < len(sample.instances) < len(sample.scene_instances) == 35


def test_small_images_are_resized_whole_and_empty_ones_kept(written, tiny_config):
    dataset = DATASETS.build(config_for(written('voc'), tiny_config).train_dataloader.dataset)
    items = [dataset[index] for index in range(len(dataset))]
    assert {item['inputs'].shape for item in items} == {(3, 64, 64)}
    assert min(len(item['data_samples'].gt_instances) for item in items) == 0


def test_labels_are_matched_by_name(written, tiny_config):
    settings = config_for(written('coco'), tiny_config).test_dataloader.dataset

    def named(*classes):
        dataset = DATASETS.build({**settings, 'metainfo': {'classes': classes}})
        infos = map(dataset.get_data_info, range(len(dataset)))
        return [classes[one['bbox_label']].lower() for info in infos for one in info['instances']]

    assert named('boat', 'oil rig', 'épave') == named('épave', 'buoy', 'Boat', 'oil rig')
    with pytest.raises(MMOrbitError, match="has the class 'épave'"):
        named('boat', 'oil rig')
