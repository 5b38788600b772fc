"""Saliency maps as extra training samples."""

from typing import Any

import numpy as np
from mmcv.transforms import BaseTransform
from mmdet.registry import TRANSFORMS

from mmorbit.ops.saliency import saliency_map


@TRANSFORMS.register_module()
class SaliencyAugment(BaseTransform):
    """With probability `prob`, replaces `img` by the saliency map of its channels' mean.

    The map runs from 0 to 255 and keeps the image's shape, type and labels.
    """

    def __init__(self, prob: float = 0.5) -> None:
        if not 0 <= prob <= 1:
            raise ValueError(f'prob must be from 0 to 1, not {prob}.')
        self.prob = prob

    def transform(self, results: dict[str, Any]) -> dict[str, Any]:
        if np.random.random() < self.prob:
            image = results['img']
            channels = np.atleast_3d(image)
            saliency = saliency_map(channels.mean(axis=2, dtype=np.float32))
            if np.issubdtype(image.dtype, np.integer):
                saliency = np.rint(saliency)
            repeated = saliency.astype(image.dtype).repeat(channels.shape[2])
            results['img'] = repeated.reshape(image.shape)
        return results

    def __repr__(self) -> str:
        return f'{type(self).__name__}(prob={self.prob})'
