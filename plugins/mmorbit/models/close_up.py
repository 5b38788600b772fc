"""A segmentor that finds its subject, and then outlines it from nearer."""

from functools import partial
from typing import Any

from mmdet.models.detectors.single_stage_instance_seg import SingleStageInstanceSegmentor
from mmdet.registry import MODELS
from mmdet.structures import SampleList
from torch import Tensor
from torch.nn.functional import interpolate, pad

from mmorbit.models.voting_head import instances_of
from mmorbit.ops.refinement import refined
from mmorbit.ops.votes import Votes
from mmorbit.structures import Window


@MODELS.register_module()
class CloseUpSegmentor(SingleStageInstanceSegmentor):
    """With `VotingMaskHead`. Training is unchanged; give `RandomView` a `refinement_prob`."""

    def extract_feat(self, batch_inputs: Tensor) -> tuple[Tensor, ...]:
        maps = super().extract_feat(batch_inputs)
        return (*maps, batch_inputs) if self.mask_head.detail else maps

    def predict(
        self, batch_inputs: Tensor, batch_data_samples: SampleList, rescale: bool = True, **_: Any
    ) -> SampleList:
        glances, found = self._votes(batch_inputs), []
        for image, glance, sample in zip(batch_inputs, glances, batch_data_samples, strict=True):
            votes = refined(glance, partial(self._nearer, image), *sample.img_shape[:2])
            found.append(instances_of(votes, sample.metainfo, rescale).to(image.device))
        return self.add_pred_to_datasample(batch_data_samples, found)

    def _nearer(self, image: Tensor, window: Window, shape: list[int]) -> Votes:
        (left, top, right, bottom), (down, across) = window, shape
        nearer = interpolate(image[None, :, top:bottom, left:right], shape, mode='bicubic')
        step, value = self.data_preprocessor.pad_size_divisor, self.data_preprocessor.pad_value
        return self._votes(pad(nearer, (0, -across % step, 0, -down % step), value=value))[0]

    def _votes(self, images: Tensor) -> list[Votes]:
        return self.mask_head.counted(*self.mask_head(self.extract_feat(images)))
