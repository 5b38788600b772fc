"""Small crops around targets, so that a step spends little on empty water."""

from typing import Any

import numpy as np
import shapely
from mmcv.transforms import BaseTransform
from mmdet.registry import TRANSFORMS
from mmdet.structures.bbox import autocast_box_type

from mmorbit.ops import motion
from mmorbit.ops.cropping import corner_over
from mmorbit.transforms.moving import boxed_shapes, move_sample


@TRANSFORMS.register_module()
class TargetCrop(BaseTransform):
    """Zooms, turns, mirrors and crops in one resampling. It takes the place of `Resize`.

    After a turn by right angles, a box is exactly the labelled one. After any other it is fitted
    to the target's outline (`gt_masks`), or else to the ellipse inscribed in its old box.

    Args:
        side: The output's side.
        scale: The factor that testing resizes images by.
        zoom: The range of a further zoom, drawn evenly in its logarithm.
        turn_prob: Probability of a turn by any angle, in place of one by right angles.
        anywhere_prob: Probability that the crop is placed with no regard to the targets.
    """

    def __init__(
        self,
        side: int = 224,
        scale: float = 1,
        zoom: tuple[float, float] = (0.6, 1.6),
        turn_prob: float = 0.25,
        anywhere_prob: float = 0.2,
    ) -> None:
        self.side, self.scale, self.zoom = side, scale, zoom
        self.turn_prob, self.anywhere_prob = turn_prob, anywhere_prob

    @autocast_box_type()
    def transform(self, results: dict[str, Any]) -> dict[str, Any]:
        shapes, side = boxed_shapes(results), self.side
        matrix = motion.random_turn(scale := self.scale * motion.zoom(self.zoom), self.turn_prob)
        focus = frame = shapely.box(0, 0, *results['img'].shape[1::-1])
        if len(shapes) and np.random.random() >= self.anywhere_prob:
            focus = shapes[np.random.randint(len(shapes))]
        moved = shapely.bounds(motion.move_shapes(np.array([focus, frame]), matrix))
        matrix[:, 2] = -corner_over(moved[0], side, moved[1], np.random.random(2))

        move_sample(results, shapes, matrix, (side, side))
        results['img_shape'], results['scale_factor'] = (side, side), (scale, scale)
        return results

    def __repr__(self) -> str:
        return f'{type(self).__name__}({vars(self)})'
