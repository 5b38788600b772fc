import pytest
from scipy import ndimage

import mmorbit
from mmorbit.inference.detections import Detection
from mmorbit.model_file.portable import ModelDescription, write_model


class BrightPatches:
    """A network whose answers are known: each patch of pixels well above the clutter."""

    def __init__(self):
        self.masks, self.shapes = False, []

    def __call__(self, image, shape, zoom=1):
        self.shapes.append(image.shape[:2])
        patches, _ = ndimage.label(image[..., 0] > 100)
        return [
            Detection(
                '=ship',
                float(image[rows, columns, 0].max() / 255),
                (columns.start, rows.start, columns.stop, rows.stop),
                patches[rows, columns] == number if self.masks else None,
                (columns.start, rows.start),
            )
            for number, (rows, columns) in enumerate(ndimage.find_objects(patches), 1)
        ]


@pytest.fixture
def network(monkeypatch):
    monkeypatch.setattr(mmorbit.Detector, 'backend', patches := BrightPatches())
    return patches


@pytest.fixture
def model(tmp_path, network):
    steps = [{'type': 'Radiometry'}, {'type': 'Resize', 'scale': (128, 128), 'keep_ratio': True}]
    description = ModelDescription(['=ship'], {}, steps, 0.3, window=128, spacing=10)
    write_model(path := tmp_path / 'model.safetensors', description, {})
    return path
