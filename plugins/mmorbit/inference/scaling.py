"""The scales at which a scene is shown to a model."""

import re
from dataclasses import replace

import numpy as np
import shapely
from PIL import Image

from mmorbit.errors import MMOrbitError
from mmorbit.inference.scene import Scene
from mmorbit.model_file.preprocess import Preprocess
from mmorbit.structures import Instances, Mask

MAX_ENLARGEMENT = 4
NEARLY_ONE = 1.1  # a ratio that is not worth resampling for, or telling of
# A model with no spacing still tells one by its classes: ships are up to 400 m long.
SHIPS = re.compile(r'(?<![a-z])(ship|vessel|boat)s?(?![a-z])', re.IGNORECASE)
TOO_FINE, FOR_LARGE_SHIPS, TOO_COARSE, FOR_SMALL_SHIPS = 2.5, 4, 16, 10  # metres a network pixel
MAX_SHIP_SPACING = 100  # the largest are then 4 pixels long
MAX_STEP = 8  # between two scales
LONGEST = 128  # network pixels; a longer target is left to a coarser scale, if that finds it
PART_OF_TARGET, SAME_TARGET = 0.7, 0.6  # of the smaller one's area, and an IoU
SURE = 0.7  # of another's score, below which a detection does not displace that one


def is_square(zoom: np.ndarray) -> bool:
    return bool(zoom.max() < NEARLY_ONE * zoom.min())


def zooms_for(
    scene: Scene, model: Preprocess, classes: list[str], scale: float | None
) -> tuple[list[np.ndarray], bool]:
    """Factors in x and y, the finest first, and whether they are fixed for any size of scene."""
    if not scene.product.spacing:
        return [np.full(2, scale or 1.0)], bool(scale)
    spacing = np.array(scene.product.spacing)
    relative = spacing / np.asarray(model.spacing or 1)
    square = np.ones(2) if is_square(relative) else relative / relative.max()
    zooms = [square * (scale or 1)]
    if model.spacing and not scale:
        zooms = [np.full(2, np.sqrt(relative.prod())) if is_square(relative) else relative]
        if zooms[0].max() > MAX_ENLARGEMENT:
            raise _too_coarse(scene, f'the targets of a model of {_metres(model.spacing)}')
    elif not scale and any(map(SHIPS.search, classes)):
        if spacing.max() > MAX_SHIP_SPACING:
            raise _too_coarse(scene, 'ships')
        seen = spacing.max() / (model.scale or max(model.size or [model.side]) / model.side)
        zooms = [square * zoom for zoom in _for_ships(seen)]
    if not all(is_square(np.r_[zoom, 1]) for zoom in zooms):
        used = ' and '.join(_metres(spacing / zoom) for zoom in zooms)
        scene.remarks.append(f'has pixels of {_metres(spacing)}, and was searched at {used}.')
    return zooms, bool(scale or model.spacing or (zooms[0] != square).any())


def _for_ships(spacing: float) -> list[float]:
    if spacing > TOO_COARSE:
        return [min(spacing / FOR_SMALL_SHIPS, MAX_ENLARGEMENT)]
    if spacing >= TOO_FINE:
        return [1]
    steps = int(np.ceil(np.log(FOR_LARGE_SHIPS / spacing) / np.log(MAX_STEP) - 0.01))
    return np.geomspace(1, spacing / FOR_LARGE_SHIPS, steps + 1).tolist()


def unzoomed(found: Instances, zoom: np.ndarray) -> Instances:
    """In the scene's own pixels."""
    found = replace(
        found, boxes=found.boxes / np.tile(zoom, 2), corners=found.corners / np.tile(zoom, 4)
    )
    if not len(found.masks):
        return found
    return found.with_masks([_unzoomed_mask(mask, zoom) for mask in found.masks])


def with_longer(fine: Instances, coarse: Instances, zoom: np.ndarray) -> Instances:
    """What is too long for `fine`, found at this zoom, replaces the parts that it was taken for."""
    coarse = coarse[((coarse.boxes[:, 2:] - coarse.boxes[:, :2]) * zoom).max(axis=1) > LONGEST]
    if not coarse or not fine:
        return coarse or fine
    parts, wholes = shapely.STRtree(shapely.box(*coarse.boxes.T)).query(shapely.box(*fine.boxes.T))
    part, whole = fine[parts], coarse[wholes]
    shared = part.shared_with(whole)
    # Where both scales see the same target, the finer one has the better outline.
    same = shared > SAME_TARGET * (part.areas + whole.areas - shared)
    repeated = np.isin(np.arange(len(coarse)), wholes[same & (part.scores > SURE * whole.scores)])
    within = shared > PART_OF_TARGET * np.minimum(part.areas, whole.areas)
    within &= ~repeated[wholes] & (whole.scores > SURE * part.scores)
    kept = fine[~np.isin(np.arange(len(fine)), parts[within])], coarse[~repeated]
    return Instances.joined(
        [Instances(one.boxes, one.labels, one.scores, one.corners, one.masks) for one in kept]
    )


def _unzoomed_mask(mask: Mask, zoom: np.ndarray) -> Mask | None:
    edges = np.rint(mask.window / np.tile(zoom, 2)).astype(int)
    x1, y1, x2, y2 = edges.tolist()
    if x2 <= x1 or y2 <= y1:
        return None
    margin = int(zoom.max()) + 2  # of empty pixels, for the filter to reach into
    box = edges * np.tile(zoom, 2) - mask.window[:2] * 2 + margin
    grey = Image.fromarray(np.pad(mask.pixels, margin).astype(np.float32))
    grey = grey.resize((x2 - x1, y2 - y1), Image.Resampling.BILINEAR, tuple(box.tolist()))
    pixels = np.asarray(grey) >= 0.5
    return Mask((x1, y1, x2, y2), pixels) if pixels.any() else None


def _metres(spacing: object) -> str:
    across, down = sides = np.broadcast_to(np.asarray(spacing, float), 2)
    return f'{across:.3g} m' if is_square(sides) else f'{across:.3g} x {down:.3g} m'


def _too_coarse(scene: Scene, what: str) -> MMOrbitError:
    return MMOrbitError(
        f'{scene.name} has pixels of {_metres(scene.product.spacing)}, too coarse for {what}. '
        'Pass --scale to try anyway.'
    )
