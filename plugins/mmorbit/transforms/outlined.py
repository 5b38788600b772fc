"""Changes to the masks of a picture's parts."""

from typing import Any

import cv2
import numpy as np
from mmcv.transforms import BaseTransform
from mmdet.datasets.transforms import LoadAnnotations
from mmdet.registry import TRANSFORMS

from mmorbit.ops import motion
from mmorbit.transforms.random_view import keep_masks


@TRANSFORMS.register_module()
class FillGaps(BaseTransform):
    """Closes gaps of under `width` pixels in each mask, as people do when they outline a wing.

    Only background is filled.
    """

    def __init__(self, width: int = 7) -> None:
        self.kernel = np.ones((width, width), np.uint8)

    def transform(self, results: dict[str, Any]) -> dict[str, Any]:
        masks = results['gt_masks'].masks
        taken = masks.max(axis=0, initial=0)
        for mask in masks:
            gaps = cv2.morphologyEx(mask, cv2.MORPH_CLOSE, self.kernel) > taken
            mask |= gaps
            taken |= gaps
        return results


@TRANSFORMS.register_module()
class PasteSubject(BaseTransform):
    """With chance `prob`, pastes in all the parts of another picture of the set.

    That picture is shrunk to a side in the range `sides`, so its subject looks far away.
    """

    def __init__(self, prob: float = 0.2, sides: tuple[int, int] = (50, 220)) -> None:
        self.prob, self.sides = prob, sides

    def transform(self, results: dict[str, Any]) -> dict[str, Any]:
        if np.random.random() >= self.prob:
            return results
        dataset, image = results['dataset'], results['img']
        other = dataset.get_data_info(np.random.randint(len(dataset)))
        for step in dataset.pipeline.transforms:
            other = step(other)
            if isinstance(step, LoadAnnotations):
                break
        shape, side = other['img'].shape[:2], min(motion.zoom(self.sides), *image.shape[:2])
        size = [max(round(one * side / max(shape)), 1) for one in shape]
        top, left = np.random.randint(np.subtract(image.shape[:2], size) + 1)
        rows, columns = slice(top, top + size[0]), slice(left, left + size[1])
        parts = np.zeros((len(other['gt_masks']), *image.shape[:2]), np.uint8)
        for part, mask in zip(parts, other['gt_masks'].masks, strict=True):
            part[rows, columns] = cv2.resize(255 * mask, size[::-1], interpolation=cv2.INTER_AREA)
        cover = parts[:, rows, columns, None].sum(axis=0).clip(max=255) / 255
        shrunk = cv2.resize(other['img'], size[::-1], interpolation=cv2.INTER_AREA)
        image[rows, columns] = cover * shrunk + (1 - cover) * image[rows, columns]
        results['gt_masks'].masks[:, rows, columns] &= cover[..., 0] < 0.5
        for key in ('gt_bboxes_labels', 'gt_ignore_flags'):
            results[key] = np.concatenate([results[key], other[key]])
        keep_masks(results, [*results['gt_masks'].masks, *parts // 128])
        return results
