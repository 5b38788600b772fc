import numpy as np
import pytest
from scipy import ndimage

import mmorbit
from mmorbit.io.radiometry import Rule
from mmorbit.model_file.portable import ModelDescription, write_model
from mmorbit.model_file.preprocess import Preprocess
from mmorbit.structures import Instances, Mask


class BrightPatches:
    """A network whose answers are known: each patch of pixels well above the clutter."""

    def __init__(self):
        self.masks, self.shapes = False, []

    def __call__(self, image, shape, zoom=1):
        self.shapes.append(image.shape[:2])
        patches, _ = ndimage.label(image[..., 0] > 100)
        places = ndimage.find_objects(patches)
        boxes = [(x.start, y.start, x.stop, y.stop) for y, x in places]
        scores = np.array([image[*place, 0].max() / 255 for place in places])
        found = Instances(np.reshape(boxes, (-1, 4)), np.zeros(len(boxes), int), scores)
        masks = [Mask(boxes[n], patches[place] == n + 1) for n, place in enumerate(places)]
        return found.with_masks(masks) if self.masks else found


@pytest.fixture
def network(monkeypatch):
    monkeypatch.setattr(mmorbit.Detector, 'backend', patches := BrightPatches())
    return patches


@pytest.fixture
def model(tmp_path, network):
    preprocess = Preprocess(Rule(), (128, 128), window=128, spacing=10)
    description = ModelDescription(['=ship'], {}, preprocess, 0.3)
    write_model(path := tmp_path / 'model.safetensors', description, {})
    return path
