import numpy as np
import pytest
import rasterio
from scipy import ndimage

import mmorbit
from mmorbit.inference.detections import Detection
from mmorbit.weights.portable import ModelDescription, write_model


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
    monkeypatch.setattr(mmorbit.Detector, 'network', patches := BrightPatches())
    return patches


@pytest.fixture
def model(tmp_path, network):
    steps = [{'type': 'Radiometry'}, {'type': 'Resize', 'scale': (128, 128), 'keep_ratio': True}]
    description = ModelDescription(['=ship'], {}, steps, 0.3, window=128, spacing=10)
    write_model(path := tmp_path / 'model.safetensors', description, {})
    return path


@pytest.fixture
def sea():
    def make(boxes=(), shape=(300, 400)):
        pixels = np.random.default_rng(0).integers(80, 120, shape).astype(np.uint16)
        for x1, y1, x2, y2 in boxes:
            pixels[y1:y2, x1:x2] = 1200
        return pixels

    return make


@pytest.fixture
def geotiff(tmp_path):
    """By default in UTM zone 31 on its central meridian, with pixels of 10 m."""

    def write(pixels, name='scene.tif', **place):
        place = place or dict(crs=32631, transform=rasterio.Affine(10, 0, 500_000, 0, -10, 5e6))
        place['crs'] = rasterio.CRS.from_epsg(place['crs'])
        (path := tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        height, width = pixels.shape
        with rasterio.open(path, 'w', 'GTiff', width, height, 1, dtype=pixels.dtype, **place) as f:
            f.write(pixels, 1)
        return path

    return write
