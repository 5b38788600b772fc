"""Scenes of any size, paved with a folder's test images, and their scores."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import cycle
from pathlib import Path
from typing import Any

import numpy as np
import rasterio
from course import survey_of
from PIL import Image

from mmorbit.data.coco import to_coco
from mmorbit.evaluation.scores import evaluate, summarize
from mmorbit.io.clutter import clutter_level
from mmorbit.io.radiometry import MIN_INTEGER_CLUTTER
from mmorbit.structures import LabelledImage, Target

PLACE = {'crs': 32731, 'transform': rasterio.Affine(10, 0, 400_000, 0, -10, 5e6)}
CLUTTER = 100
HOLDS_SSDD_ONCE = (6500, 6400)


def pave(path: Path, data: Path, width: int, height: int, dtype: str) -> LabelledImage:
    """Writes a GeoTIFF of whole images in rows, with no data in the gaps."""
    pavers, targets, top = cycle(_pavers(data, dtype)), [], 0
    grey, image = next(pavers)
    with (
        rasterio.Env(GDAL_CACHEMAX=50),
        rasterio.open(path, 'w', 'GTiff', width, height, 1, dtype=dtype, **PLACE) as scene,
    ):
        while top + image.height <= height:
            strip, left, tallest = np.zeros((min(height - top, 2048), width), dtype), 0, 0
            while left + image.width <= width and image.height <= len(strip):
                strip[: image.height, left : left + image.width] = grey
                targets += [_moved(target, left, top) for target in image.targets]
                left, tallest = left + image.width, max(tallest, image.height)
                grey, image = next(pavers)
            scene.write(strip[:tallest], 1, window=((top, top + tallest), (0, width)))
            top += tallest
    return LabelledImage(str(path), width, height, tuple(targets))


def scene_scores(scene: LabelledImage, found: Sequence[dict[str, Any]]) -> str:
    """Of records with a label, score and bbox, by pycocotools, with no cap on their number."""
    classes = sorted({target.label for target in scene.targets})
    listed = [
        one | {'image_id': 1, 'category_id': classes.index(one['label']) + 1} for one in found
    ]
    scores = summarize(evaluate(to_coco([scene], classes), listed), classes)
    return 'AP {AP:.2f}, AP50 {AP50:.2f}'.format(**scores)


def _pavers(data: Path, dtype: str) -> Iterator[tuple[np.ndarray, LabelledImage]]:
    """At 16 bits, all are brought to one clutter level, as in a real scene."""
    for image in sorted(survey_of(data).split('test'), key=lambda image: image.height):
        grey = np.array(Image.open(image.file).convert('L'), np.float32)
        if dtype == 'uint16':
            grey *= CLUTTER / max(clutter_level(grey), MIN_INTEGER_CLUTTER)
        yield grey.astype(dtype), image


def _moved(target: Target, x: int, y: int) -> Target:
    x1, y1, x2, y2 = target.box
    return replace(target, box=(x1 + x, y1 + y, x2 + x, y2 + y), outline=(), corners=())
