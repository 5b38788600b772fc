"""Geometric augmentation for outlined objects that have no up."""

from typing import Any

import cv2
import numpy as np
from mmcv.transforms import BaseTransform
from mmdet.registry import TRANSFORMS
from mmdet.structures.bbox import HorizontalBoxes, autocast_box_type
from mmdet.structures.mask import BitmapMasks

from mmorbit.compat.renamed import renamed
from mmorbit.ops import motion
from mmorbit.ops.refinement import refinement_zoom


@TRANSFORMS.register_module()
class RandomView(BaseTransform):
    """Zooms, turns, mirrors and crops in one resampling. It takes the place of `Resize` and `Pad`.

    A crop around the targets spends little of a step on empty sky. Boxes are fitted to the moved
    `gt_masks`; a target with under `min_area` left is dropped.

    Args:
        size: The longer side that testing resizes images to, which is a zoom of 1.
        crop: The output's side, as a share of `size`; it is rounded to a multiple of 32.
        zoom: The range of the zoom, drawn evenly in its logarithm.
        turn_prob: Probability of a turn by any angle, in place of one by right angles.
        refinement_prob: Probability that the zoom applies on top of `CloseUpSegmentor`'s.
        stray_prob: Probability of a crop from anywhere at twice the zoom, which may hold no target.
    """

    @renamed(least_pixels='min_area', close_up_prob='refinement_prob')
    def __init__(
        self,
        size: int,
        crop: float = 0.7,
        zoom: tuple[float, float] = (0.7, 1.4),
        turn_prob: float = 0.5,
        min_area: int = 10,
        refinement_prob: float = 0,
        stray_prob: float = 0,
    ) -> None:
        self.size, self.side = size, 32 * max(round(crop * size / 32), 1)
        self.zoom, self.turn_prob, self.min_area = zoom, turn_prob, min_area
        self.refinement_prob, self.stray_prob = refinement_prob, stray_prob

    @autocast_box_type()
    def transform(self, results: dict[str, Any]) -> dict[str, Any]:
        image, boxes, side = results['img'], results['gt_bboxes'].numpy(), self.side
        scale = self.size / max(image.shape[:2]) * motion.zoom(self.zoom)
        if np.random.random() < self.refinement_prob:
            scale *= refinement_zoom(boxes, max(image.shape[:2]))
        if self.stray_prob and np.random.random() < self.stray_prob:
            boxes, scale = boxes[:0], 2 * scale
        matrix = motion.random_turn(scale, self.turn_prob)
        spread = (
            boxes.reshape(-1, 2) if len(boxes) else np.random.random((1, 2)) * image.shape[1::-1]
        )
        spread = spread @ matrix[:, :2].T
        low, high = spread.min(axis=0), spread.max(axis=0)
        slack = abs(high - low - side) + side / 8
        matrix[:, 2] = (side - low - high + slack * np.random.uniform(-1, 1, 2)) / 2

        results['img'] = motion.move_image(image, matrix, size=(side, side))
        # Blended and then halved, so that an enlarged outline is not a staircase.
        masks = [
            motion.move_image(255 * mask, matrix, size=(side, side)) // 128
            for mask in results['gt_masks'].to_ndarray().astype(np.uint8)
        ]
        keep_masks(results, masks, self.min_area)
        results['img_shape'], results['scale_factor'] = (side, side), (scale, scale)
        return results

    def __repr__(self) -> str:
        return f'{type(self).__name__}(size={self.size}, side={self.side}, zoom={self.zoom})'


def keep_masks(results: dict[str, Any], masks: list[np.ndarray], min_area: int = 10) -> None:
    """Those that are large enough become the sample's targets, with boxes that fit them."""
    kept = np.array([cv2.countNonZero(mask) >= min_area for mask in masks], bool)
    masks = [mask for mask, keep in zip(masks, kept, strict=True) if keep]
    rectangles = np.reshape([cv2.boundingRect(mask) for mask in masks], (-1, 4))
    rectangles[:, 2:] += rectangles[:, :2]
    for key in ('gt_bboxes_labels', 'gt_ignore_flags'):
        results[key] = results[key][kept]
    results['gt_masks'] = BitmapMasks(masks, *results['img'].shape[:2])
    results['gt_bboxes'] = HorizontalBoxes(rectangles.astype(np.float32))
