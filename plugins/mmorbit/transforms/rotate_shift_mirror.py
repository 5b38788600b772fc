"""Geometric augmentation that suits radar images."""

from typing import Any

import numpy as np
import shapely
from mmcv.transforms import BaseTransform
from mmdet.registry import TRANSFORMS
from mmdet.structures.bbox import autocast_box_type

from mmorbit.ops import motion
from mmorbit.transforms.moving import move_sample, target_shapes

DRAWS = 10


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
        until: After this share of a run on an mmorbit dataset, images are only mirrored. A network
            that sees only smoothed speckle and dark corners takes plain noise for targets.
    """

    def __init__(
        self,
        max_degrees: float = 30.0,
        max_shift: float = 0.15,
        mirror_prob: float = 0.5,
        until: float = 1.0,
    ) -> None:
        self.max_degrees, self.max_shift, self.mirror_prob = max_degrees, max_shift, mirror_prob
        self.until = until

    @autocast_box_type()
    def transform(self, results: dict[str, Any]) -> dict[str, Any]:
        size = results['img'].shape[1::-1]
        frame, shapes = shapely.box(0, 0, *size), target_shapes(results)
        moving = getattr(results.get('dataset'), 'progress', 0) <= self.until
        for _ in range(DRAWS):
            matrix = self.draw(size, moving)
            if shapely.covers(frame, motion.move_shapes(shapes, matrix)).all():
                break
        move_sample(results, shapes, matrix, size)
        return results

    def draw(self, size: tuple[int, int], moving: bool = True) -> np.ndarray:
        return motion.motion_matrix(
            size,
            degrees=moving * np.random.uniform(-self.max_degrees, self.max_degrees),
            shift=moving * np.random.uniform(-self.max_shift, self.max_shift, 2) * size,
            mirror=np.random.random() < self.mirror_prob,
        )

    def __repr__(self) -> str:
        return (
            f'{type(self).__name__}(max_degrees={self.max_degrees}, '
            f'max_shift={self.max_shift}, mirror_prob={self.mirror_prob}, until={self.until})'
        )
