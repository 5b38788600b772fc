"""From `VotingMaskHead`'s maps to masks, without PyTorch, which an exported model does not need."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from mmorbit.ops.grouping import NOBODY, group_votes
from mmorbit.ops.pasting import paste
from mmorbit.structures import Instances, Window

STRIDE = 2  # of the class map; the votes come from the neck's finest map, at twice that
FAINTEST = 0.1  # pixels with less probability than this take no part in grouping
LIKELY = 0.1  # a fixed score, so that the user's threshold does not change the masks
TEST_CFG = {
    'mask_thr': 0.5,
    'score_thr': 0.02,
    'max_per_img': 300,
    'seamless': False,
    'zoom_in': False,
}
EVERYTHING = (0, 0, 2**24, 2**24)


@dataclass(frozen=True)
class Votes:
    """One image's maps, which show `window` of the network's input at `zooms` across and down.

    Args:
        probabilities: Each class's probability, of shape (classes, height, width).
        embeddings: At half that size: the offset to the object's centre (x, y, and further
            dimensions), the radius of that object's votes, and the IoU expected of its mask.
        test_cfg: As `TEST_CFG`.
    """

    probabilities: np.ndarray
    embeddings: np.ndarray
    test_cfg: dict
    window: Window = EVERYTHING
    zooms: tuple[float, float] = (1, 1)

    def likely_boxes(self) -> np.ndarray:
        """In the input's pixels."""
        boxes = []
        for score, _, pixels, likely in self._objects:
            if score > LIKELY:
                sure = pixels[likely > self.test_cfg['mask_thr']]
                rows, columns = np.divmod(sure, self.probabilities.shape[2])
                boxes.append([columns.min(), rows.min(), columns.max() + 1, rows.max() + 1])
        return STRIDE * np.reshape(boxes, (-1, 4)) / (self.zooms * 2) + self.window[:2] * 2

    def outlines(self, shape: tuple[int, int], scale: np.ndarray) -> Instances:
        """The best first, in an image of `shape` that was resized by `scale` for the input."""
        window, cell = self.window / np.tile(scale, 2), STRIDE / scale / self.zooms
        x1, y1, x2, y2 = np.rint(window).clip(0, shape[::-1] * 2).astype(int).tolist()
        scores, labels, masks = [], [], []
        for score, label, pixels, likely in self._objects:
            if score > self.test_cfg['score_thr']:
                own = np.zeros_like(self.probabilities[0])
                own.flat[pixels] = likely
                own, corner = np.pad(own, 1, 'edge'), window[:2] - cell
                if mask := paste(own, corner, cell, (x1, y1, x2, y2), self.test_cfg['mask_thr']):
                    scores.append(score)
                    labels.append(label)
                    masks.append(mask)
        boxes = np.reshape([mask.window for mask in masks], (-1, 4))
        found = Instances(boxes, np.array(labels, int), np.array(scores)).with_masks(masks)
        return found.ranked()[: self.test_cfg['max_per_img']]

    @cached_property
    def _objects(self) -> list[tuple[float, int, np.ndarray, np.ndarray]]:
        """Each object's score and class, its pixels, and their probabilities."""
        return [one for label in range(len(self.probabilities)) for one in self._objects_of(label)]

    def _objects_of(self, label: int) -> Iterator[tuple[float, int, np.ndarray, np.ndarray]]:
        chance = self.probabilities[label]
        pixels = np.flatnonzero(chance > FAINTEST)
        (rows, columns), likely = np.divmod(pixels, chance.shape[1]), chance.flat[pixels]
        *steps, radii, trust = self.embeddings[:, rows // 2, columns // 2]
        votes, weights = np.column_stack(steps), likely * trust.clip(min=1e-6)
        votes[:, :2] += np.column_stack([columns, rows])
        owners = group_votes(votes, radii, weights, self.test_cfg['max_per_img'])
        for number in np.unique(owners[owners != NOBODY]):
            own = owners == number
            if (sure := own & (likely > self.test_cfg['mask_thr'])).any():
                yield float(weights[sure].mean()), label, pixels[own], likely[own]
