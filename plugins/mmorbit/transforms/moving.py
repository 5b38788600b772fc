"""Moves a sample's image and all of its labels together."""

from typing import Any

import numpy as np
import shapely
from mmdet.structures.bbox import HorizontalBoxes
from mmdet.structures.mask import BitmapMasks, PolygonMasks

from mmorbit.ops import motion, outlines

IGNORED_IN_SEG_MAP = 255


def target_shapes(results: dict[str, Any]) -> np.ndarray:
    """Each target's outline, or else the ellipse inscribed in its box."""
    boxes = results['gt_bboxes'].numpy() if 'gt_bboxes' in results else []
    masks = results.get('gt_masks')
    trace = outlines.shape_of_rings if isinstance(masks, PolygonMasks) else outlines.shape_of_mask
    traced = [shapely.Polygon()] * len(boxes) if masks is None else map(trace, masks.masks)
    pairs = zip(traced, boxes, strict=True)
    shapes = [one if one.area > 0 else outlines.inscribed_ellipse(box) for one, box in pairs]
    return np.array(shapes, dtype=object)


def boxed_shapes(results: dict[str, Any]) -> np.ndarray:
    """`target_shapes` stretched to their boxes, which are labelled apart and often differ."""

    def stretched(shape: shapely.Geometry, box: np.ndarray) -> shapely.Geometry:
        first, last = np.reshape(shape.bounds, (2, 2))
        factors = (box[2:] - box[:2]) / np.maximum(last - first, 1e-6)
        return shapely.transform(shape, lambda points: (points - first) * factors + box[:2])

    boxes = results['gt_bboxes'].numpy()
    return np.array([*map(stretched, target_shapes(results), boxes, strict=True)], object)


def visible_parts(
    shapes: np.ndarray, matrix: np.ndarray, size: tuple[int, int]
) -> tuple[np.ndarray, np.ndarray]:
    """What `size` shows of the moved shapes that keep enough to be labelled, and which they are."""
    moved = motion.move_shapes(shapes, matrix)
    bounds, visible = shapely.bounds(moved), moved.copy()
    if (cut := ((bounds[:, :2] < 0) | (bounds[:, 2:] > size)).any(axis=1)).any():
        visible[cut] = shapely.intersection(moved[cut], shapely.box(0, 0, *size))
    kept = shapely.area(visible) > outlines.MIN_VISIBLE_SHARE * shapely.area(moved)
    return visible[kept], kept


def move_sample(
    results: dict[str, Any], shapes: np.ndarray, matrix: np.ndarray, size: tuple[int, int]
) -> None:
    """Boxes are fitted to what `size` shows of `shapes`; those with too little left are dropped."""
    visible, kept = visible_parts(shapes, matrix, size)
    results['img'] = motion.move_image(results['img'], matrix, size=size)
    before = results.get('homography_matrix', np.eye(3, dtype=np.float32))
    results['homography_matrix'] = np.vstack([matrix, (0, 0, 1)]).astype(np.float32) @ before
    if 'gt_seg_map' in results:
        results['gt_seg_map'] = motion.move_image(
            results['gt_seg_map'], matrix, IGNORED_IN_SEG_MAP, nearest=True, size=size
        )
    if 'gt_bboxes' in results:
        results['gt_bboxes'] = HorizontalBoxes(shapely.bounds(visible).astype(np.float32))
    for key in results.keys() & {'gt_bboxes_labels', 'gt_ignore_flags'}:
        results[key] = results[key][kept]
    masks = results.get('gt_masks')
    if isinstance(masks, PolygonMasks):
        rings = [outlines.rings_of_shape(shape) for shape in visible]
        results['gt_masks'] = PolygonMasks(rings, *size[::-1])
    elif masks is not None:
        bitmaps = [motion.move_image(m, matrix, nearest=True, size=size) for m in masks.masks[kept]]
        results['gt_masks'] = BitmapMasks(bitmaps, *size[::-1])
