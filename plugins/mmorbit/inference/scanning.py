"""Runs a network over a scene in windows, so that their seams do not show."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import repeat

import numpy as np
import shapely

from mmorbit.fitting.framing import OVERLAP, SAME_TARGET_IOU, cut_sides, grid, owned_by
from mmorbit.imagery.raster import Window
from mmorbit.inference.detections import Detection
from mmorbit.inference.scene import Scene
from mmorbit.threads import map_ahead

ANY_SIZE_OVERLAP = 0.1  # its windows are large
EDGE = 0.02  # of a window's side; a box this near its edge may be a cut one
PART_OF_TARGET = 0.7  # of a cut box, inside the whole one

Network = Callable[[np.ndarray], list[Detection]]
Watcher = Callable[[Window, np.ndarray, int], None]  # a window, its pixels, and how many there are


@dataclass(frozen=True)
class Sighting:
    """A detection in one `window`, which answers for it if it is `owned`."""

    detection: Detection
    window: Window
    owned: bool
    cut: bool


def scan(
    scene: Scene,
    network: Network,
    side: int,
    any_size: bool,
    area: shapely.Geometry | None,
    watch: Watcher,
) -> list[Detection]:
    """Windows that miss `area` are not read. What an edge cuts is looked at again.

    A network that takes `any_size` gets windows that are no larger than they need be.
    """

    def look(window: Window) -> tuple[Window, np.ndarray, list[Detection]]:
        pixels = scene.read(window)
        seen = network(pixels) if pixels.any() else []
        return window, pixels, [found.moved(*window[:2]) for found in seen]

    def sighting(found: Detection, window: Window, owned: bool) -> Sighting:
        return Sighting(found, window, owned, any(_cut_sides(found, window, scene, side)))

    overlap = ANY_SIZE_OVERLAP if any_size else OVERLAP
    cores = {
        window: core
        for window, core in grid(scene.extent, side, overlap, snug=any_size)
        if area is None or area.intersects(shapely.box(*core))
    }
    sightings: list[Sighting] = []
    for window, pixels, seen in map_ahead(look, cores):
        watch(window, pixels, len(cores))
        owned = owned_by(np.reshape([found.box for found in seen], (-1, 4)), cores[window])
        sightings += map(sighting, seen, repeat(window), owned)

    for small in (True, False) if any_size else (False,):
        parts = [one for one in sightings if one.owned and one.cut]
        sightings = [one for one in sightings if not one.cut]
        again = [_over_the_cut(part, scene, side, small) for part in parts]
        for (window, _, seen), part in zip(map_ahead(look, again), parts, strict=True):
            whole = max(
                seen, key=lambda one: _share_inside(part.detection, one) * one.score, default=None
            )
            for found in seen:
                is_it = found is whole and _share_inside(part.detection, found) > PART_OF_TARGET
                sightings.append(sighting(found, window, is_it))
    return merged(sightings)


def merged(sightings: Sequence[Sighting]) -> list[Detection]:
    """Each target once. It cancels only its best match in another window, so neighbours stay."""
    boxes = shapely.STRtree([shapely.box(*one.detection.box) for one in sightings])
    kept, settled = [], set()
    ranks = [(one.cut, -one.detection.score) for one in sightings]
    for number in sorted(range(len(sightings)), key=ranks.__getitem__):
        if number in settled or not sightings[number].owned:
            continue
        target = sightings[number].detection
        kept.append(target)
        best: dict[Window, tuple[float, int]] = {}
        for other in boxes.query(boxes.geometries[number]).tolist():
            seen = sightings[other]
            if seen.detection.label == target.label:
                inside = _share_inside(seen.detection, target)
                likeness = inside if seen.cut else _iou(seen.detection, target)
                if likeness > SAME_TARGET_IOU:
                    best[seen.window] = max(best.get(seen.window, (0, 0)), (likeness, other))
                if seen.detection == target:  # one window may be looked at twice
                    settled.add(other)
        best.pop(sightings[number].window, None)
        settled.update(other for _, other in best.values())
    return kept


def _cut_sides(found: Detection, window: Window, scene: Scene, side: int) -> np.ndarray:
    return cut_sides(np.array(found.box), window, scene.extent, EDGE * side)


def _over_the_cut(part: Sighting, scene: Scene, side: int, small: bool) -> Window:
    """A window centred on the cut, as far as it can be with the part's other end inside."""
    first, last = np.reshape(part.detection.box, (2, 2))
    cut = _cut_sides(part.detection, part.window, scene, side).reshape(2, 2).astype(int)
    centre = part.detection.centre + (cut[1] - cut[0]) * (last - first) / 2
    wanted = np.minimum(np.ceil(3 * (last - first) + 8 * EDGE * side), side) if small else side
    size = np.minimum(wanted, scene.extent[2:])
    margin = np.minimum(3 * EDGE * side, (wanted - last + first) / 2)
    corner = np.clip(centre - size / 2, last + margin - wanted, first - margin)
    x, y = np.rint(corner).clip(0, scene.extent[2:] - size).astype(int).tolist()
    return x, y, x + int(size[0]), y + int(size[1])


def _share_inside(part: Detection, whole: Detection) -> float:
    return (part.shape & whole.shape).area / part.shape.area


def _iou(one: Detection, other: Detection) -> float:
    shared = (one.shape & other.shape).area
    return shared / (one.shape.area + other.shape.area - shared)
