"""Runs a network over a scene in windows, so that their seams do not show."""

from collections.abc import Callable
from itertools import repeat

import numpy as np
import shapely

from mmorbit.inference.detections import Detection
from mmorbit.inference.merging import WindowDetection, distinct, share_inside
from mmorbit.inference.scene import Scene
from mmorbit.ops.tiling import EDGE, OVERLAP, cut_sides, grid, owned_by
from mmorbit.structures import Window
from mmorbit.threads import map_ahead

ANY_SIZE_OVERLAP = 0.1  # its windows are large
MIN_SCORE_TO_REFINE, MAX_PASSES_A_WINDOW = 0.1, 4
PART_OF_TARGET = 0.7  # of a cut box, inside the whole one

Network = Callable[[np.ndarray], list[Detection]]
Watcher = Callable[[Window, np.ndarray, int], None]  # a window, its pixels, and how many there are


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

    def candidate(found: Detection, window: Window, owned: bool) -> WindowDetection:
        return WindowDetection(found, window, owned, any(_cut_sides(found, window, scene, side)))

    overlap = ANY_SIZE_OVERLAP if any_size else OVERLAP
    cores = {
        window: core
        for window, core in grid(scene.extent, side, overlap, snug=any_size)
        if area is None or area.intersects(shapely.box(*core))
    }
    candidates: list[WindowDetection] = []
    for window, pixels, seen in map_ahead(look, cores):
        watch(window, pixels, len(cores))
        owned = owned_by(np.reshape([found.box for found in seen], (-1, 4)), cores[window])
        candidates += map(candidate, seen, repeat(window), owned)

    for small in (True, False) if any_size else (False,):
        cut = [one for one in candidates if one.owned and one.cut]
        cut.sort(key=lambda one: -one.detection.score)
        # At the low thresholds of scoring, there would be a pass for each of very many.
        count = sum(one.detection.score >= MIN_SCORE_TO_REFINE for one in cut)
        count = count if any_size else min(count, MAX_PASSES_A_WINDOW * len(cores))
        parts, candidates = cut[:count], [one for one in candidates if not one.cut] + cut[count:]
        again = [_over_the_cut(part, scene, side, small) for part in parts]
        for (window, _, seen), part in zip(map_ahead(look, again), parts, strict=True):
            whole = max(
                seen, key=lambda one: share_inside(part.detection, one) * one.score, default=None
            )
            for found in seen:
                is_it = found is whole and share_inside(part.detection, found) > PART_OF_TARGET
                candidates.append(candidate(found, window, is_it))
    return [candidates[number].detection for number in distinct(candidates)]


def _cut_sides(found: Detection, window: Window, scene: Scene, side: int) -> np.ndarray:
    return cut_sides(np.array(found.box), window, scene.extent, EDGE * side)


def _over_the_cut(part: WindowDetection, scene: Scene, side: int, small: bool) -> Window:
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
