"""Geometric augmentation that suits radar images."""

from typing import Any

import numpy as np
import shapely
from mmcv.transforms import BaseTransform
from mmdet.registry import TRANSFORMS
from mmdet.structures.bbox import HorizontalBoxes, autocast_box_type
from mmdet.structures.mask import BitmapMasks, PolygonMasks

from mmorbit.imagery import motion, outlines

DRAWS = 10
IGNORED_IN_SEG_MAP = 255


@TRANSFORMS.register_module()
class RotateShiftMirror(BaseTransform):
    """Rotates, shifts and mirrors at random, with dark borders and tight boxes.

    A box is fitted to the target's moved outline (`gt_masks`), or else to the ellipse inscribed
    in its old box. Of ten draws, the first that keeps every target whole is used. Failing that,
    the last clips its targets and drops those with less than a quarter left.

    Args:
        max_degrees: Largest turn, either way.
        max_shift: Largest shift, as a share of the width and of the height.
        mirror_prob: Probability of a left-to-right mirror.
    """

    def __init__(
        self, max_degrees: float = 30.0, max_shift: float = 0.15, mirror_prob: float = 0.5
    ) -> None:
        self.max_degrees, self.max_shift, self.mirror_prob = max_degrees, max_shift, mirror_prob

    @autocast_box_type()
    def transform(self, results: dict[str, Any]) -> dict[str, Any]:
        size = results['img'].shape[1::-1]
        frame, shapes = shapely.box(0, 0, *size), _target_shapes(results)
        for _ in range(DRAWS):
            matrix = self.draw(size)
            moved = motion.move_shapes(shapes, matrix)
            if shapely.covers(frame, moved).all():
                break
        visible = shapely.intersection(moved, frame)
        kept = shapely.area(visible) > outlines.LEAST_VISIBLE_SHARE * shapely.area(moved)

        results['img'] = motion.move_image(results['img'], matrix)
        results['homography_matrix'] = np.vstack([matrix, (0, 0, 1)]).astype(
            np.float32
        ) @ results.get('homography_matrix', np.eye(3, dtype=np.float32))
        if 'gt_seg_map' in results:
            results['gt_seg_map'] = motion.move_image(
                results['gt_seg_map'], matrix, IGNORED_IN_SEG_MAP, nearest=True
            )
        if 'gt_bboxes' in results:
            results['gt_bboxes'] = HorizontalBoxes(shapely.bounds(visible[kept]).astype(np.float32))
        for key in results.keys() & {'gt_bboxes_labels', 'gt_ignore_flags'}:
            results[key] = results[key][kept]
        masks = results.get('gt_masks')
        if isinstance(masks, PolygonMasks):
            rings = [outlines.rings_of_shape(shape) for shape in visible[kept]]
            results['gt_masks'] = PolygonMasks(rings, masks.height, masks.width)
        elif masks is not None:
            bitmaps = [motion.move_image(mask, matrix, nearest=True) for mask in masks.masks[kept]]
            results['gt_masks'] = BitmapMasks(bitmaps, masks.height, masks.width)
        return results

    def draw(self, size: tuple[int, int]) -> np.ndarray:
        return motion.motion_matrix(
            size,
            degrees=np.random.uniform(-self.max_degrees, self.max_degrees),
            shift=np.random.uniform(-self.max_shift, self.max_shift, 2) * size,
            mirror=np.random.random() < self.mirror_prob,
        )

    def __repr__(self) -> str:
        return (
            f'{type(self).__name__}(max_degrees={self.max_degrees}, '
            f'max_shift={self.max_shift}, mirror_prob={self.mirror_prob})'
        )


def _target_shapes(results: dict[str, Any]) -> np.ndarray:
    boxes = results['gt_bboxes'].numpy() if 'gt_bboxes' in results else []
    shapes = np.array([outlines.inscribed_ellipse(box) for box in boxes], dtype=object)
    masks = results.get('gt_masks')
    trace = outlines.shape_of_rings if isinstance(masks, PolygonMasks) else outlines.shape_of_mask
    for index, mask in enumerate(() if masks is None else masks.masks):
        if (outline := trace(mask)).area > 0:
            shapes[index] = outline
    return shapes
