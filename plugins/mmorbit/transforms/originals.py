"""A dataset's images and outlines, kept in memory for a transform that mixes many of them."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from itertools import takewhile
from typing import Any

import cv2
import numpy as np
import shapely

from mmorbit.errors import MMOrbitError
from mmorbit.io.radiometry import to_log_grey
from mmorbit.ops.cropping import widened
from mmorbit.ops.hard_negatives import find_hard_negatives
from mmorbit.structures import Instances
from mmorbit.transforms.moving import boxed_shapes

MAX_BYTES = 2**30
SURROUNDINGS, BRIGHT = 12, to_log_grey(np.array([3]))  # pixels, and over the clutter
WINDOWS = 8  # kept for each of a large scene's samples


@dataclass(frozen=True)
class Original:
    grey: np.ndarray
    targets: Instances
    hard_negatives: np.ndarray

    @cached_property
    def crowding(self) -> np.ndarray:
        """The share of what is around each target's box that is bright: land, or other ships."""
        frame, shares = (0, 0, self.grey.shape[1], len(self.grey)), []
        for box in self.targets.boxes:
            windows = (widened(box, margin, frame) for margin in (0, SURROUNDINGS))
            own, whole = (self.grey[y1:y2, x1:x2] > BRIGHT for x1, y1, x2, y2 in windows)
            shares.append((whole.sum() - own.sum()) / max(whole.size - own.size, 1))
        return np.array(shares)


class Originals:
    """Samples as the pipeline hands them to `user`, shrunk by `scale`, less `label_offset`."""

    def __init__(self, user: Callable, scale: float, label_offset: tuple[float, float]) -> None:
        self.user, self.scale, self.label_offset = user, scale, label_offset
        self.kept: dict[tuple[int, int], Original] = {}
        self.bytes = 0
        self.negatives: list[int] | None = None

    def of(self, results: dict[str, Any]) -> Original:
        grey, shapes = np.atleast_3d(results['img']), boxed_shapes(results)
        if grey.shape[2] != 1 or grey.dtype != np.uint8 or 'dataset' not in results:
            raise MMOrbitError(
                f"{type(self.user).__name__} needs one of mmorbit's datasets, and "
                'Radiometry(logarithmic=True) before it.'
            )
        grey, shapes = grey[..., 0], shapely.transform(shapes, lambda xy: xy - self.label_offset)
        labelled = [one['corners'] for one in results.get('instances', ()) if 'corners' in one]
        corners = np.reshape(labelled, (-1, 4, 2)) - self.label_offset
        if self.scale != 1:
            size = np.ceil(np.multiply(grey.shape[::-1], self.scale)).astype(int)
            factors = size / grey.shape[::-1]
            shapes = shapely.transform(shapes, lambda points: points * factors)
            corners = corners * factors
            grey = cv2.resize(grey, tuple(size), interpolation=cv2.INTER_AREA)
        labels, crowds = results['gt_bboxes_labels'], results['gt_ignore_flags']
        targets = Instances(
            shapely.bounds(shapes),
            labels,
            corners=corners.reshape(-1, 8),
            outlines=shapes,
            crowds=crowds,
        )
        return Original(grey, targets, find_hard_negatives(grey, targets.boxes))

    def draw(self, beside: dict[str, Any]) -> Original:
        """Any sample of the same dataset."""
        counts = (len(beside['dataset']), WINDOWS if beside.get('partial') else 1)
        return self._load(beside['dataset'], *np.random.randint(counts).tolist())

    def draw_negative(self, dataset: Any) -> Original | None:
        """A sample that shows no target, if there is one."""
        if self.negatives is None:
            state, samples = np.random.get_state(), map(dataset.get_data_info, range(len(dataset)))
            self.negatives = [n for n, one in enumerate(samples) if not one['instances']]
            np.random.set_state(state)
        return self._load(dataset, np.random.choice(self.negatives), 0) if self.negatives else None

    def _load(self, dataset: Any, index: int, window: int) -> Original:
        """What is kept makes no difference to the result."""
        if (key := (index, window)) in self.kept:
            return self.kept[key]
        state = np.random.get_state()
        np.random.seed(key)
        results = dataset.get_data_info(index)
        for step in takewhile(lambda step: step is not self.user, dataset.pipeline.transforms):
            results = step(results)
        np.random.set_state(state)
        original = self.of(results | {'dataset': dataset})
        if self.bytes < MAX_BYTES:
            self.kept[index, window], self.bytes = original, self.bytes + original.grey.nbytes
        return original
