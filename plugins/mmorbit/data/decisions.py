"""What the review page saves, as a labelled folder of chips.

A review says nothing of the rest of its scenes, so only the pixels around its decisions are kept.
There a rejected detection is background, and an undecided one is neither learnt nor scored.
"""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path, PureWindowsPath
from typing import Any

import numpy as np
import shapely

from mmorbit.data.coco import write_coco
from mmorbit.data.files import read_json
from mmorbit.data.folder import walk
from mmorbit.errors import MMOrbitError
from mmorbit.io.georeference import Georeference, on_grid, tangent_plane
from mmorbit.io.product import ArrayProduct, Product
from mmorbit.io.readers import open_product
from mmorbit.io.readers.dual_pol import open_dual_pol
from mmorbit.io.saving import save_as_tiff
from mmorbit.ops.cropping import widened, window_over
from mmorbit.storage import cached_folder, digest, fingerprint
from mmorbit.structures import LabelledImage, Target, Window

CHIP, MARGIN = 256, 16  # pixels
DECISIONS = ('accepted', 'rejected', 'undecided')


def as_folder(path: Path) -> Path:
    """Any other path stays as it is."""
    if path.suffix.lower() != '.json' or not path.is_file():
        return path
    try:
        content = read_json(path)
        if not isinstance(content, dict) or 'mmorbit_review' not in content:
            return path
        scenes = [one for one in content['scenes'] if any(map(_is_decided, one['detections']))]
        if not scenes:
            raise ValueError('holds no decision. Accept or reject some detections, and save again')
        files = [_scene_file(scene['path'], path) for scene in scenes]
        parts = [part for file in files for part in (walk(file) if file.is_dir() else [file])]

        def write(folder: Path) -> None:
            images = [
                chip
                for number, (scene, file) in enumerate(zip(scenes, files, strict=True))
                for chip in _chips(scene, file, folder / f'scene{number}')
            ]
            classes = sorted({one['class'] for scene in scenes for one in scene['detections']})
            write_coco(folder / 'annotations.json', images, classes)

        return cached_folder('review', (digest(path), list(map(fingerprint, parts))), write)
    except (LookupError, TypeError) as error:
        raise MMOrbitError(f'{path} is not as the review page saved it ({error!r}).') from error
    except ValueError as error:
        raise MMOrbitError(f'{path} {error}.') from error


def _is_decided(detection: dict[str, Any]) -> bool:
    if (decision := detection['decision']) not in DECISIONS:
        raise ValueError(f'has the decision {decision!r}. Write one of: {", ".join(DECISIONS)}')
    return decision != 'undecided'


def _scene_file(told: str, decisions: Path) -> Path:
    for file in (decisions.parent / told, decisions.parent / PureWindowsPath(told).name):
        if file.exists():
            return file
    raise ValueError(f'is of {told}, which is gone. Put that scene beside it')


def _chips(scene: dict[str, Any], file: Path, stem: Path) -> Iterator[LabelledImage]:
    found = scene['detections']
    boxes = np.array([one['bbox'] for one in found], float)
    boxes[:, 2:] += boxes[:, :2]
    waiting, shapes = np.array(list(map(_is_decided, found))), shapely.box(*boxes.T)
    with open_product(file, scene['band']) if scene['band'] else open_dual_pol(file) as product:
        if (product.width, product.height) != (scene['width'], scene['height']):
            raise ValueError(f'is of another scene than {file} now holds. Predict and review again')
        extent = (0, 0, product.width, product.height)
        while waiting.any():
            box = boxes[first := waiting.argmax()]
            x1, y1, x2, y2 = window = window_over(
                box, max(CHIP, 2 * max(box[2:] - box[:2])), extent
            )
            waiting &= ~shapely.within(shapes, shapely.box(*widened(window, -MARGIN, extent)))
            waiting[first] = False
            save_as_tiff(_Chip(product, window), path := Path(f'{stem}_x{x1}_y{y1}.tif'))
            inside = np.flatnonzero(shapely.intersects(shapes, shapely.box(*window)))
            targets = (
                _target(found[n], boxes[n], window)
                for n in inside
                if found[n]['decision'] != 'rejected'
            )
            yield LabelledImage(path.name, x2 - x1, y2 - y1, tuple(filter(None, targets)))


def _target(detection: dict[str, Any], box: np.ndarray, window: Window) -> Target | None:
    """One that the chip's edge cuts is left to its own chip."""
    corner = window[:2] * 2
    x1, y1, x2, y2 = (cut := box.clip(corner, window[2:] * 2) - corner).tolist()
    target = Target(detection['class'], (x1, y1, x2, y2))
    if detection['decision'] != 'accepted' or abs(cut + corner - box).max() > 0.5:
        return replace(target, crowd=True) if min(x2 - x1, y2 - y1) >= 1 else None
    if corners := detection.get('corners'):
        return replace(target, outline=(tuple(np.subtract(corners, corner * 2).tolist()),))
    return target


class _Chip(ArrayProduct):
    def __init__(self, whole: Product, window: Window) -> None:
        super().__init__(whole.read(window))
        self.whole, self.corner, self.bands = whole, np.array([window[:2]]), whole.bands

    def locate(self) -> Georeference | None:
        from rasterio import Affine

        if not (place := self.whole.georeference):
            return None
        (a, b), (d, e) = place.metres(self.corner)[0]
        plane = tangent_plane(place.to_world(self.corner))
        return on_grid(Affine(a, b, 0, d, e, 0), plane, (self.width, self.height))
