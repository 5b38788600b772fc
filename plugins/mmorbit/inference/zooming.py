"""Finding a small subject in a large photograph, and outlining it from the photograph's pixels."""

from collections.abc import Callable

import numpy as np
import shapely
from PIL import Image

from mmorbit.inference.scaling import unzoomed
from mmorbit.ops.cropping import window_over
from mmorbit.ops.tiling import centred_in, cut_sides, grid, needs_windows
from mmorbit.ops.votes import LIKELY
from mmorbit.structures import Instances, Window

SURE = 0.35  # a fixed score, as `LIKELY` is, so that the user's threshold does not change the masks
MARGIN = 1.4  # a view's side over its subject's
# A smaller step in scale is not worth another pass: in the picture's own detail, or in any case.
MIN_GAIN, MIN_EMPTY_GAIN = 2.0, 3.0
MAX_ENLARGING = 3.0
MAX_SHRINKING = 3.3  # in a search, which so finds a subject of about 100 px or more
NEAR = 0.25  # parts belong together if their boxes meet once grown by this share
MAX_SUBJECTS = 8
EDGE = 0.01  # of a view's side


class Zoom:
    """`network` takes an image of any size, and fits it to `size`, the longer side and shorter."""

    def __init__(
        self, pixels: np.ndarray, network: Callable[[np.ndarray], Instances], size: tuple[int, int]
    ) -> None:
        self.pixels, self.network, self.size = pixels, network, sorted(size)
        self.frame: Window = (0, 0, pixels.shape[1], pixels.shape[0])

    def find(self) -> Instances:
        """If the whole picture shows nothing for sure, it is searched in tiles."""
        found = self._nearer(self._look(self.frame), self._scale(self.frame))
        side = round(MAX_SHRINKING * self.size[0])
        if (found.scores >= SURE).any() or not needs_windows(self.frame, side):
            return found
        tiles = [(self._look(tile), core) for tile, core in grid(self.frame, side, overlap=0.12)]
        found = Instances.joined([some[centred_in(some.boxes, core)] for some, core in tiles])
        return self._nearer(found, 1 / MAX_SHRINKING)

    def _nearer(self, found: Instances, scale: float) -> Instances:
        """What was `found` at `scale`, with each small subject replaced by a closer view of it."""
        done: list[Window] = []
        least = SURE if (found.scores >= SURE).any() else LIKELY  # a speck's score is low
        for subject in _subjects(found[found.scores >= least])[:MAX_SUBJECTS]:
            if any(centred_in(subject[None], window).all() for window in done):
                continue
            side = max(MARGIN * max(subject[2:] - subject[:2]), self.size[0] / MAX_ENLARGING)
            while _is_worth(self._scale(window := window_over(subject, side, self.frame)), scale):
                close = self._look(window)
                sure = close.boxes[close.scores >= SURE]
                if not cut_sides(sure, window, self.frame, EDGE * side).any():
                    close = self._nearer(close, self._scale(window))
                    found = Instances.joined([found[~centred_in(found.boxes, window)], close])
                    done.append(window)
                    break
                side *= MIN_GAIN  # the first look missed a part, of unknown length
        return found

    def _scale(self, window: Window) -> float:
        return float(min(self.size / np.sort(np.subtract(window[2:], window[:2]))))

    def _look(self, window: Window) -> Instances:
        """A network's own resizing would skip most pixels of a large view, so they are averaged."""
        x1, y1, x2, y2 = window
        view, step = self.pixels[y1:y2, x1:x2], int(0.7 / self._scale(window))
        if step < 2:
            return self.network(view).moved(x1, y1)
        small = np.asarray(Image.fromarray(view.astype(np.uint8, copy=False)).reduce(step))
        found = unzoomed(self.network(small), np.divide(small.shape[1::-1], view.shape[1::-1]))
        return found.moved(x1, y1).within(window)


def _is_worth(nearer: float, scale: float) -> bool:
    return min(nearer, 1) >= MIN_GAIN * scale or nearer >= MIN_EMPTY_GAIN * scale


def _subjects(parts: Instances) -> list[np.ndarray]:
    """The box around each cluster of parts, the surest first."""
    spans = (parts.boxes[:, 2:] - parts.boxes[:, :2]).max(axis=1, keepdims=True)
    grown = shapely.box(*(parts.boxes + NEAR * spans * (-1, -1, 1, 1)).T)
    clusters = shapely.get_parts(shapely.union_all(grown))
    members = [parts[shapely.intersects(grown, one)] for one in clusters]
    members.sort(key=lambda some: -some.scores.sum())
    return [np.r_[some.boxes[:, :2].min(axis=0), some.boxes[:, 2:].max(axis=0)] for some in members]
