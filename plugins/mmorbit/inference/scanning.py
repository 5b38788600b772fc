"""Runs a network over a scene in windows, so that their seams do not show."""

from collections.abc import Callable
from itertools import compress

import numpy as np

from mmorbit.inference.merging import Candidates, distinct
from mmorbit.inference.regions import Area
from mmorbit.inference.scene import Scene
from mmorbit.ops.cropping import window_over
from mmorbit.ops.tiling import EDGE, OVERLAP, cut_sides, grid, owned_by
from mmorbit.structures import Instances, Window
from mmorbit.threads import map_ahead

ANY_SIZE_OVERLAP = 0.1  # its windows are large
MIN_SCORE_TO_REFINE, MAX_PASSES_A_WINDOW = 0.1, 4
PART_OF_TARGET = 0.7  # of a cut box, inside the whole one

Network = Callable[[np.ndarray], Instances]
Watcher = Callable[[Window, np.ndarray, int], None]  # a window, its pixels, and how many there are


def scan(
    scene: Scene,
    network: Network,
    side: int,
    any_size: bool,
    area: Area,
    watch: Watcher,
) -> Instances:
    """Windows that miss `area` are not read. What an edge cuts is looked at again.

    A network that takes `any_size` gets windows that are no larger than they need be.
    """

    def look(window: Window) -> tuple[Window, np.ndarray, Instances]:
        pixels = scene.read(window)
        return window, pixels, network(pixels).moved(*window[:2]) if pixels.any() else Instances()

    def candidates(seen: Instances, window: Window, owned: np.ndarray) -> Candidates:
        cuts = cut_sides(seen.boxes, window, scene.extent, EDGE * side)
        windows = np.tile(window, (len(seen), 1))
        return Candidates(**vars(seen), windows=windows, owned=owned, cuts=cuts)

    overlap = ANY_SIZE_OVERLAP if any_size else OVERLAP
    tiles = grid(scene.extent, side, overlap, snug=any_size)
    cores = dict(compress(tiles, area.meets(np.array(tiles)[:, 1])))
    parts = []
    for window, pixels, seen in map_ahead(look, cores):
        watch(window, pixels, len(cores))
        parts.append(candidates(seen, window, owned_by(seen.boxes, cores[window])))
    if not parts:
        return Instances()

    for small in (True, False) if any_size else (False,):
        found = Candidates.joined(parts)
        cut = found[found.owned & found.cut].ranked()
        # At the low thresholds of scoring, there would be a pass for each of very many.
        count = int((cut.scores >= MIN_SCORE_TO_REFINE).sum())
        count = count if any_size else min(count, MAX_PASSES_A_WINDOW * len(cores))
        parts = [found[~found.cut], cut[count:]]
        again = [_over_the_cut(cut.boxes[n], cut.cuts[n], scene, side, small) for n in range(count)]
        for number, (window, _, seen) in enumerate(map_ahead(look, again)):
            if seen:
                part = cut[[number] * len(seen)]
                shares = part.shared_with(seen) / part.areas
                is_whole = np.arange(len(seen)) == (shares * seen.scores).argmax()
                parts.append(candidates(seen, window, is_whole & (shares > PART_OF_TARGET)))
    return distinct(Candidates.joined(parts))


def _over_the_cut(
    box: np.ndarray, cuts: np.ndarray, scene: Scene, side: int, small: bool
) -> Window:
    """A window centred on the cut, as far as it can be with the box's other end inside."""
    (first, last), (before, after) = box.reshape(2, 2), cuts.reshape(2, 2).astype(int)
    centre = (first + last + (after - before) * (last - first)) / 2
    wanted = np.minimum(np.ceil(3 * (last - first) + 8 * EDGE * side), side) if small else side
    size = np.minimum(wanted, scene.extent[2:])
    margin = np.minimum(3 * EDGE * side, (wanted - last + first) / 2)
    corner = np.clip(centre - size / 2, last + margin - wanted, first - margin)
    return window_over(np.r_[corner, corner + size], size, scene.extent)
