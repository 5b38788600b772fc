"""Small crops around targets, so that a step spends little on empty water."""

from typing import Any

import numpy as np
import shapely
from mmcv.transforms import BaseTransform
from mmdet.registry import TRANSFORMS
from mmdet.structures.bbox import autocast_box_type

from mmorbit.imagery import motion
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
        frame = shapely.box(0, 0, *results['img'].shape[1::-1])
        low, high = self._corners_for(frame, matrix)
        if len(shapes) and np.random.random() >= self.anywhere_prob:
            target = shapes[np.random.randint(len(shapes))]
            low, high = self._corners_for(target, matrix).clip(low, high)
        matrix[:, 2] = -np.random.uniform(low, high)

        move_sample(results, shapes, matrix, (side, side))
        results['img_shape'], results['scale_factor'] = (side, side), (scale, scale)
        return results

    def _corners_for(self, shape: shapely.Geometry, matrix: np.ndarray) -> np.ndarray:
        """The range of the crop's corner in which it holds the moved shape, or lies inside it."""
        first, last = shapely.bounds(motion.move_shapes(shape, matrix)).reshape(2, 2)
        return np.sort([first, last - self.side], axis=0)

    def __repr__(self) -> str:
        return f'{type(self).__name__}({vars(self)})'
