"""The windows of one image, and the labels in each."""

from typing import Any

import numpy as np
import shapely
from numpy.typing import ArrayLike

from mmorbit.ops import outlines
from mmorbit.ops.cropping import widened, window_over
from mmorbit.ops.rotated import corners_around, corners_of_target
from mmorbit.ops.tiling import centred_in, longer_side, tile
from mmorbit.structures import LabelledImage, Window

MIN_BACKGROUND_DRAWS = 8


class Scene:
    """An image that fits the input has one window: all of it."""

    def __init__(
        self, image: LabelledImage, class_numbers: dict[str, int], side: int | None
    ) -> None:
        self.image, self.targets = image, image.instances(class_numbers)
        self.side = side or longer_side(image.extent)
        self.tiles = tile(image.extent, self.side)
        self.shapes: dict[int, shapely.Geometry] = {}
        self.corners: dict[int, np.ndarray] = {}

    def around(self, box: ArrayLike, where: ArrayLike = 0.5) -> Window:
        """The window that `predict` would take, or of a larger scene one that holds `box`."""
        return window_over(box, self.side, self.image.extent, where)

    def draws(self) -> list[dict[str, Any]]:
        """Training samples: one for each tile with targets, and half as many from anywhere."""
        if len(self.tiles) == 1:
            return [{'window': self.image.extent}]
        members = (np.flatnonzero(centred_in(self.targets.boxes, core)) for _, core in self.tiles)
        occupied = [some.tolist() for some in members if len(some)]
        anywhere = max(len(occupied) // 2, min(len(self.tiles), MIN_BACKGROUND_DRAWS))
        return [{'around': targets} for targets in occupied + [[]] * anywhere]

    def random_window(self, around: list[int], probabilities: np.ndarray) -> Window:
        """A window that holds one of the targets `around`, placed by three numbers from 0 to 1."""
        if not around:
            return self.around(self.image.extent, probabilities[:2])
        box = self.targets.boxes[around[int(probabilities[2] * len(around))]]
        return self.around(widened(box, 0, self.image.extent), probabilities[:2])

    def describe(self, window: Window, scored: bool) -> dict[str, Any]:
        """mmdet's record of a window. If it is `scored`, with all its scene's targets too."""
        x1, y1, x2, y2 = window
        visible = (
            self.targets.clipped(window).areas > outlines.MIN_VISIBLE_SHARE * self.targets.areas
        )
        owned = range(len(self.targets) if scored else 0)
        whole = (0, 0, self.image.width, self.image.height)
        return {
            'window': window,
            'core': self.image.extent,
            'img_path': self.image.file,
            'upright': self.image.upright,
            'width': x2 - x1,
            'height': y2 - y1,
            'instances': [self._instance(index, window) for index in visible.nonzero()[0].tolist()],
            'scene_shape': (self.image.height, self.image.width),
            'scene_instances': [self._instance(index, whole) for index in owned],
        }

    def _instance(self, index: int, window: Window) -> dict[str, Any]:
        corner = window[:2] * 2
        box = self.targets.boxes[index].clip(corner, window[2:] * 2) - corner
        return {
            'bbox': box.tolist(),
            'bbox_label': int(self.targets.labels[index]),
            'ignore_flag': int(self.targets.crowds[index]),
            'mask': self._rings(index, window, box),
            'corners': (self._corners(index, window) - window[:2]).ravel().tolist(),
        }

    def _corners(self, index: int, window: Window) -> np.ndarray:
        """Of the part in `window`, if that cuts the target."""
        if index not in self.corners:
            self.corners[index] = corners_of_target(self.image.targets[index]).reshape(4, 2)
        corners, box = self.corners[index], self.targets.boxes[index]
        if (box[:2] >= window[:2]).all() and (box[2:] <= window[2:]).all():
            return corners
        inside = shapely.multipoints(corners).convex_hull & shapely.box(*window)
        return corners_around(shapely.get_coordinates(inside)) if inside.area else corners

    def _rings(self, index: int, window: Window, box: np.ndarray) -> list[list[float]]:
        """Never empty, because `LoadAnnotations` ignores a target that has no mask."""
        if index not in self.shapes:
            self.shapes[index] = outlines.shape_of_rings(self.image.targets[index].outline)
        inside = self.shapes[index] & shapely.box(*window)
        inside = shapely.transform(inside, lambda points: points - window[:2])
        drawn = inside if inside.area else outlines.inscribed_ellipse(box)
        return [ring.tolist() for ring in outlines.rings_of_shape(drawn)]
