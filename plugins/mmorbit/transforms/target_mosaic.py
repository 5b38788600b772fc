"""Training images packed with close crops, so that a step sees many targets and little water."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

import cv2
import numpy as np
import shapely
from mmcv.transforms import BaseTransform
from mmdet.registry import TRANSFORMS
from mmdet.structures.bbox import HorizontalBoxes
from mmdet.structures.mask import PolygonMasks

from mmorbit.compat.renamed import renamed
from mmorbit.data.fitting.symmetry import SIDES
from mmorbit.errors import MMOrbitError
from mmorbit.io.clutter import clutter_level
from mmorbit.io.radiometry import from_log_grey, to_log_grey
from mmorbit.ops import motion
from mmorbit.ops.cropping import corner_over
from mmorbit.structures import Instances
from mmorbit.synthetic.harbours import harbour
from mmorbit.synthetic.sensors import as_another_sensor
from mmorbit.synthetic.terrain import terrain
from mmorbit.transforms.moving import visible_parts
from mmorbit.transforms.originals import Original, Originals

MOSAIC_SIDE, MIN_TILE = 448, 48
UNRESAMPLED_PROB = 0.3
FADING = (0.4, 0.85)  # the shares of a run between which `aug_prob` falls
MILD_ZOOM = 1.15
OWN_GAIN_PROB = 0.25  # for a tile with no target, as if its scene had no water
ROUGH_GAINS = (1.5, 16)
MAX_TILT = 25  # degrees
ANY_SIDE, ANY_SIDE_TURN_PROB = 'any', 0.7
MAX_STRETCH = 1.08  # about what other depression angles do
SHADOWED_PLAY = 0.25  # of a target's room in its tile, so that its shadow is not cut off
TERRAIN_SIDES = (80, 200)
REAL_LAND_PROB, ONLY_LAND_PROB = 0.4, 0.08  # of the harbours; the second is part of the first
NEGATIVE_SIDES, NEGATIVE_MARGIN = (48, 256), 12
CROWDED_IMAGES, CROWDED_PREFERENCE = 4, 10  # a target's odds grow by this times its crowding
NEGATIVE_IMAGES, NEGATIVE_PREFERENCE = 3, 2  # odds go by this power of a negative's contrast


@dataclass(frozen=True)
class Piece:
    """A view that wants a tile of `size`, and has to show `focus`. With no original, it is land."""

    size: np.ndarray
    original: Original | None
    matrix: np.ndarray
    focus: np.ndarray  # the first and last corner, after the matrix


@TRANSFORMS.register_module()
class TargetMosaic(BaseTransform):
    """Fills a square with tiles from all over an mmorbit dataset. It takes the place of `Resize`.

    Tiles are zoomed, turned, mirrored and shown as another sensor might. That blurs where a box's
    sides lie, so fewer are as the run goes on. It follows `Radiometry(logarithmic=True)` and
    `LoadAnnotations`, and gives boxes only, unless it is `rotated`.

    Args:
        side: The output's side, and so the longest target that is learnt whole.
        scale: The factor that testing resizes images by.
        aug_prob: The probability of each of those changes, early and late in a run. Without them,
            a tile is only mirrored and zoomed a little.
        zoom: The range of a further zoom, drawn evenly in its logarithm.
        context: The range of what a tile adds to its target's width and height.
        turn_prob: Probability of a turn by any angle, in place of one by right angles.
        hard_negative_prob: Probability that a tile shows a salient place that is no target.
        terrain_prob: Probability that a tile shows simulated land.
        shadows: `top`, `bottom`, `left` or `right` keeps shadows on that side of their targets:
            tiles are only tilted, and mirrored along the shadows. With `any`, every tile is turned
            to the end of a run, so that the radar may look from any side.
        label_offset: How far labels lie from their echoes, in x and y. It is kept from turning.
        channels: Copies of the grey image. mmdet's `browse_dataset.py` needs three.
        rough_prob: Probability that a tile is brightened, as rough water is in a scene that has
            calm water. It is for training on chips, each of which gets a gain of its own.
        harbour_prob: Probability that the square is a simulated sea or harbour, whose ships are of
            the first class. The set's images that have no targets serve as its land.
        rotated: It gives `gt_masks` too: each target's rotated box, or else its outline.
    """

    @renamed(variety='aug_prob', decoy_prob='hard_negative_prob')
    def __init__(
        self,
        side: int = MOSAIC_SIDE,
        scale: float = 1,
        zoom: tuple[float, float] = (0.85, 1.2),
        context: tuple[int, int] = (16, 128),
        turn_prob: float = 0.25,
        hard_negative_prob: float = 0.3,
        terrain_prob: float = 0.03,
        shadows: str | None = None,
        label_offset: tuple[float, float] = (0, 0),
        aug_prob: tuple[float, float] = (0.8, 0.15),
        channels: int = 1,
        rough_prob: float = 0,
        rotated: bool = False,
        harbour_prob: float = 0,
    ) -> None:
        if shadows not in (None, *(known := (ANY_SIDE, *SIDES))):
            raise MMOrbitError(f'shadows is {shadows!r}. Set it to None or {", ".join(known)}.')
        self.side, self.scale, self.zoom, self.context = side, scale, zoom, context
        self.turn_prob, self.shadows = turn_prob, shadows
        self.aug_prob, self.aug_prob_now, self.channels = aug_prob, aug_prob[0], channels
        self.hard_negative_prob, self.terrain_prob = hard_negative_prob, terrain_prob
        self.rough_prob, self.rotated, self.harbour_prob = rough_prob, rotated, harbour_prob
        self.originals = Originals(self, min(scale, 1), label_offset)
        self.label_offset = scale * np.array(label_offset)

    def transform(self, results: dict[str, Any]) -> dict[str, Any]:
        simulated = self.harbour_prob and np.random.random() < self.harbour_prob
        canvas, shown = self._harbour(results) if simulated else self._tiles(results)
        results.pop('gt_masks', None)
        if self.rotated:
            rings = [[shapely.get_coordinates(one).ravel()] for one in shown.outlines]
            results['gt_masks'] = PolygonMasks(rings, *canvas.shape)
        return results | {
            'img': np.dstack([canvas] * self.channels) if self.channels > 1 else canvas,
            'img_shape': canvas.shape,
            'scale_factor': (self.scale, self.scale),
            'gt_bboxes': HorizontalBoxes(shown.boxes.astype(np.float32)),
            'gt_bboxes_labels': shown.labels.astype(np.int64),
            'gt_ignore_flags': shown.crowds.astype(bool),
        }

    def _harbour(self, results: dict[str, Any]) -> tuple[np.ndarray, Instances]:
        land, chance = None, np.random.random()
        if chance < REAL_LAND_PROB and (real := self.originals.draw_negative(results['dataset'])):
            matrix = motion.random_turn(1, 0)
            matrix[:, 2] = np.random.randint(real.grey.shape[::-1])
            flags, size = cv2.INTER_NEAREST | cv2.WARP_INVERSE_MAP, (self.side, self.side)
            grey = cv2.warpAffine(real.grey, matrix, size, None, flags, cv2.BORDER_REFLECT)
            land = from_log_grey(grey)
            if chance < ONLY_LAND_PROB:
                return to_log_grey(as_another_sensor(land)), Instances()
        amplitudes, ships = harbour(self.side, land)
        return to_log_grey(amplitudes), ships

    def _tiles(self, results: dict[str, Any]) -> tuple[np.ndarray, Instances]:
        draw = partial(self.originals.draw, results)
        first = self.originals.of(results)
        self.aug_prob_now = float(np.interp(results['dataset'].progress, FADING, self.aug_prob))
        pieces = [self._on_target(first)]
        spare = self.side**2
        while (spare := spare - pieces[-1].size.prod()) > 0:
            pieces.append(self._piece(draw))
        pieces.sort(key=lambda piece: -piece.size.max())

        canvas = np.zeros((self.side, self.side), np.uint8)
        spaces, targets = [np.array([(0, 0), canvas.shape])], []
        while spaces:
            space = spaces.pop()
            room = (space[1] - space[0]).tolist()
            fitting = (n for n, one in enumerate(pieces) if _fits(one, room, self.side))
            piece = self._piece(draw) if (n := next(fitting, None)) is None else pieces.pop(n)
            tile, *rest = _divided(space, piece.size)
            spaces += rest
            targets.append(self._paint(canvas, tile, piece))
        return canvas, Instances.joined(targets)

    def _piece(self, draw: Callable[[], Original]) -> Piece:
        chance = np.random.random()
        if chance < self.terrain_prob:
            size = np.random.randint(*TERRAIN_SIDES, 2)
            return Piece(size, None, np.eye(2, 3), np.zeros((2, 2)))
        if chance < self.terrain_prob + self.hard_negative_prob:
            return self._on_hard_negative([draw() for _ in range(NEGATIVE_IMAGES)])
        if self.rotated:
            return self._on_crowded_target([draw() for _ in range(CROWDED_IMAGES)])
        one, other = draw(), draw()  # images with many targets get more turns
        first, second = (max(len(original.targets), 1) for original in (one, other))
        return self._on_target(one if np.random.random() * (first + second) < first else other)

    def _on_crowded_target(self, originals: list[Original]) -> Piece:
        """Moored ships are what rotated boxes are for, and are few."""
        choices = [(one, number) for one in originals for number in range(len(one.targets))]
        if not choices:
            return self._on_hard_negative(originals)
        odds = 1 + CROWDED_PREFERENCE * np.concatenate([one.crowding for one in originals])
        return self._on_target(*choices[np.random.choice(len(odds), p=odds / odds.sum())])

    def _on_target(self, original: Original, number: int | None = None) -> Piece:
        if not len(original.targets):
            return self._on_hard_negative([original])
        matrix = self._turn()
        number = np.random.randint(len(original.targets)) if number is None else number
        focus = _corners(shapely.get_coordinates(original.targets.outlines[number]), matrix)
        size = focus[1] - focus[0] + [motion.zoom(self.context) for _ in 'xy']
        return Piece(size.astype(int), original, matrix, focus)

    def _on_hard_negative(self, originals: list[Original]) -> Piece:
        owners = [original for original in originals for _ in original.hard_negatives]
        hard_negatives = np.concatenate([original.hard_negatives for original in originals])
        odds = (hard_negatives[:, 2] + 1) ** NEGATIVE_PREFERENCE
        number, matrix = np.random.choice(len(odds), p=odds / odds.sum()), self._turn()
        focus = _corners(hard_negatives[None, number, :2], matrix) + NEGATIVE_MARGIN * np.array(
            [[-1], [1]]
        )
        size = motion.zoom(NEGATIVE_SIDES) * np.random.uniform(0.7, 1.3, 2)
        return Piece(size.astype(int), owners[number], matrix, focus)

    def _turn(self) -> np.ndarray:
        varied = np.random.random() < self.aug_prob_now
        resampled = np.random.random() > UNRESAMPLED_PROB  # which smooths the speckle
        matrix = max(self.scale, 1) * self._rigid(varied, resampled)
        if not resampled:
            return matrix
        least, most = self.zoom if varied else np.clip(self.zoom, 1 / MILD_ZOOM, MILD_ZOOM)
        zoom = motion.zoom((least, most))
        stretch = motion.zoom((1 / MAX_STRETCH, MAX_STRETCH))
        return zoom * matrix * [[stretch], [1 / stretch]]

    def _rigid(self, varied: bool, resampled: bool) -> np.ndarray:
        if self.shadows == ANY_SIDE:
            return motion.random_turn(1, ANY_SIDE_TURN_PROB if resampled else 0)
        if self.shadows:
            tilt = MAX_TILT if varied and resampled else 0
            return motion.random_tilt(tilt, self.shadows in ('top', 'bottom'))
        if varied:
            return motion.random_turn(1, self.turn_prob if resampled else 0)
        return np.eye(2, 3) * np.random.choice([-1, 1], (2, 1))  # range and azimuth stay apart

    def _paint(self, canvas: np.ndarray, tile: np.ndarray, piece: Piece) -> Instances:
        """Returns the tile's targets, as they lie on the canvas."""
        (left, top), (right, bottom) = tile
        size, original = tile[1] - tile[0], piece.original
        if original is None:
            canvas[top:bottom, left:right] = to_log_grey(terrain(*size[::-1]))
            return Instances()

        height, width = original.grey.shape
        frame = _corners(np.array([(0, 0), (width, 0), (0, height), (width, height)]), piece.matrix)
        where = np.random.random(2)
        if self.shadows:
            where = 0.5 + SHADOWED_PLAY * (where - 0.5)
        corner = corner_over(piece.focus, size, frame, where).round()
        matrix = np.column_stack([piece.matrix[:, :2], -corner])
        amplitudes = from_log_grey(motion.move_image(original.grey, matrix, size=tuple(size)))
        parts, kept = visible_parts(original.targets.outlines, matrix, tuple(size))
        if not kept.any() and np.random.random() < OWN_GAIN_PROB:
            amplitudes /= max(clutter_level(amplitudes), 1)
        if np.random.random() < self.aug_prob_now:
            amplitudes = as_another_sensor(amplitudes)
        if self.rough_prob and np.random.random() < self.rough_prob:
            amplitudes = amplitudes * motion.zoom(ROUGH_GAINS)
        canvas[top:bottom, left:right] = to_log_grey(amplitudes)
        shown, offset = original.targets[kept], tile[0] + self.label_offset
        boxes = shapely.bounds(parts) + np.tile(offset, 2)
        if not self.rotated:
            return Instances(boxes, shown.labels, crowds=shown.crowds)
        if len(shown.corners):
            moved = motion.move_shapes(shapely.convex_hull(shown.polygons), matrix)
            moved = moved & shapely.box(0, 0, *size)
            parts = np.where(shapely.area(moved) > 0, moved, parts)
        outlines = shapely.transform(parts, lambda points: points + offset)
        return Instances(boxes, shown.labels, outlines=outlines, crowds=shown.crowds)

    def __repr__(self) -> str:
        return f'{type(self).__name__}(side={self.side}, scale={self.scale}, zoom={self.zoom})'


def _corners(points: np.ndarray, matrix: np.ndarray) -> np.ndarray:
    moved = points @ matrix[:, :2].T
    return np.array([moved.min(axis=0), moved.max(axis=0)])


def _fits(piece: Piece, room: list[int], most: int) -> bool:
    """A tile may give up some of its context."""
    (left, top), (right, bottom) = piece.focus.tolist()
    return min(right - left + 8, most) <= room[0] and min(bottom - top + 8, most) <= room[1]


def _divided(space: np.ndarray, size: np.ndarray) -> list[np.ndarray]:
    """A tile of about `size` in a random corner of `space`, and then the spaces that remain."""
    size, rest = np.maximum(size, MIN_TILE), []
    spare = space[1] - space[0] - size
    for axis in np.argsort(-spare):
        if spare[axis] >= MIN_TILE:
            end = np.random.randint(2)
            space, other = space.copy(), space.copy()
            space[1 - end, axis] = other[end, axis] = space[end, axis] + (1 - 2 * end) * size[axis]
            rest.append(other)
    return [space, *rest]
