"""A segmentor that finds its subject, and then outlines it from nearer."""

from typing import Any

import numpy as np
from mmdet.models.detectors.single_stage_instance_seg import SingleStageInstanceSegmentor
from mmdet.registry import MODELS
from mmdet.structures import SampleList
from mmengine.structures import InstanceData
from torch import Tensor
from torch.nn.functional import interpolate, pad

from mmorbit.imagery.close_up import close_up_window, close_up_zoom, is_cut
from mmorbit.imagery.raster import Window


@MODELS.register_module()
class CloseUpSegmentor(SingleStageInstanceSegmentor):
    """With `VotingMaskHead`. Training is unchanged; give `RandomView` a `close_up_prob`."""

    def predict(
        self, batch_inputs: Tensor, batch_data_samples: SampleList, rescale: bool = True, **_: Any
    ) -> SampleList:
        glances = zip(*self.mask_head(self.extract_feat(batch_inputs)), strict=True)
        found = [
            self._look(image, glance, sample.metainfo, rescale)
            for image, glance, sample in zip(batch_inputs, glances, batch_data_samples, strict=True)
        ]
        return self.add_pred_to_datasample(batch_data_samples, found)

    def _look(
        self, image: Tensor, outputs: tuple[Tensor, ...], meta: dict[str, Any], rescale: bool
    ) -> InstanceData:
        height, width = meta['img_shape'][:2]
        outputs = tuple(output[None] for output in outputs)
        boxes = self.mask_head.likely_boxes(*outputs)
        boxes = boxes[(boxes[:, :2] < (width, height)).all(axis=1)]  # not those in the padding
        if (zoom := close_up_zoom(boxes, max(height, width))) > 1:
            window, whole = close_up_window(boxes, height, width), (0, 0, width, height)
            outputs, zooms = self._nearer(image, window, zoom)
            seen = self.mask_head.likely_boxes(*outputs) / np.tile(zooms, 2) + window[:2] * 2
            if is_cut(seen, window, whole):  # the first look missed a part, of unknown length
                window = whole
                outputs, zooms = self._nearer(image, whole, zoom**0.5)
            meta = {**meta, 'close_up': (window, zooms)}
        return self.mask_head.predict_by_feat(*outputs, [meta], rescale)[0]

    def _nearer(
        self, image: Tensor, window: Window, zoom: float
    ) -> tuple[tuple[Tensor, ...], np.ndarray]:
        """The head's outputs for an enlarged window, and its exact zoom across and down."""
        left, top, right, bottom = window
        size = np.array([right - left, bottom - top])
        across, down = np.rint(zoom * size).astype(int).tolist()
        nearer = interpolate(image[None, :, top:bottom, left:right], (down, across), mode='bicubic')
        step, value = self.data_preprocessor.pad_size_divisor, self.data_preprocessor.pad_value
        padded = pad(nearer, (0, -across % step, 0, -down % step), value=value)
        return self.mask_head(self.extract_feat(padded)), np.array([across, down]) / size
