"""A box model from pixels to detections, in operations that ONNX has.

mmdet's own prediction branches on its data, so a trace of it holds for one image only.
"""

import warnings
from pathlib import Path

import torch
from mmdet.models.dense_heads import SSDHead
from torch import Tensor, nn
from torch.nn.functional import interpolate, pad
from torchvision.ops import batched_nms

from mmorbit.errors import MMOrbitError
from mmorbit.inference.network import built_model
from mmorbit.models import CentreHead
from mmorbit.weights.portable import ModelDescription

OPSET = 17
LEAST_SCORE = 1e-4


class BoxGraph(nn.Module):
    def __init__(self, path: Path, description: ModelDescription) -> None:
        super().__init__()
        self.model, self.framing = built_model(path, description), description.framing
        if not isinstance(getattr(self.model, 'bbox_head', None), CentreHead | SSDHead):
            raise MMOrbitError(
                f'{path} outlines its targets, and only box models can be exported. '
                'Predict with it as it is.'
            )

    def forward(
        self, image: Tensor, least_score: Tensor, zoom: Tensor
    ) -> tuple[Tensor, Tensor, Tensor]:
        inputs, size = self._framed(image, zoom)
        head = self.model.bbox_head
        scores, boxes = _candidates(head, head(self.model.extract_feat(inputs)))
        labels, places = torch.where(scores >= least_score.clamp(min=LEAST_SCORE))
        scores, boxes = scores[labels, places], boxes[:, places].transpose(0, 1)
        limits = torch.stack([size[1], size[0]] * 2)
        boxes = boxes.clamp(min=0).minimum(limits)
        kept = batched_nms(boxes, scores, labels, head.test_cfg.nms.iou_threshold)
        kept = kept[: head.test_cfg.max_per_img]
        whole = torch.stack([_sides(image)[1], _sides(image)[0]] * 2)
        return boxes[kept] * whole / limits, scores[kept], labels[kept]

    def _framed(self, image: Tensor, zoom: Tensor) -> tuple[Tensor, Tensor]:
        """The network's input, and the height and width within which mmdet keeps boxes."""
        inputs, size = image.permute(2, 0, 1)[None], _sides(image)
        for step in self.framing:
            if step['type'] == 'Resize':
                size = _resized(size, step, zoom)
                inputs = interpolate(inputs, list(size.long()), mode='bilinear')
            else:
                inputs = _padded(inputs, torch.tensor(step['size'][::-1]) - size, 0)
        preprocessor = self.model.data_preprocessor
        if preprocessor._channel_conversion:
            inputs = inputs.flip(1)
        inputs, step = (
            (inputs - preprocessor.mean) / preprocessor.std,
            preprocessor.pad_size_divisor,
        )
        if step > 1:
            inputs = _padded(inputs, (size / step).ceil() * step - size, preprocessor.pad_value)
        return inputs, size


def write_graph(path: Path, description: ModelDescription, example: Tensor, out: Path) -> None:
    with warnings.catch_warnings():
        warnings.simplefilter('ignore')  # about tracing; the result is checked instead
        torch.onnx.export(
            BoxGraph(path, description).eval(),
            (example, torch.tensor(0.0), torch.tensor(1.0)),
            str(out),
            input_names=['image', 'least_score', 'zoom'],
            output_names=['boxes', 'scores', 'labels'],
            dynamic_axes={'image': {0: 'height', 1: 'width'}},
            opset_version=OPSET,
            dynamo=False,
        )


def _candidates(head: CentreHead | SSDHead, outputs: tuple) -> tuple[Tensor, Tensor]:
    """Scores of shape (classes, places), and boxes of shape (4, places)."""
    if isinstance(head, CentreHead):
        scores, boxes = head.peaks(*outputs)
        return scores[0].flatten(1), boxes[0].flatten(1)
    logits, deltas = (
        torch.cat([level[0].permute(1, 2, 0).reshape(-1, width) for level in levels])
        for levels, width in zip(outputs, (head.cls_out_channels, 4), strict=True)
    )
    shapes = [tuple(map(int, level.shape[2:])) for level in outputs[0]]  # its input has one size
    anchors = torch.cat(head.prior_generator.grid_priors(shapes, device='cpu'))
    return logits.softmax(dim=1)[:, :-1].t(), head.bbox_coder.decode(anchors, deltas).t()


def _resized(size: Tensor, step: dict, zoom: Tensor) -> Tensor:
    """By the rules of mmcv's `Resize`."""
    if 'scale_factor' in step:
        factor = zoom * step['scale_factor']
    elif step.get('keep_ratio'):
        factor = torch.minimum(max(step['scale']) / size.max(), min(step['scale']) / size.min())
    else:
        return torch.tensor(step['scale'][::-1], dtype=torch.float32)
    return (size * factor + 0.5).floor().clamp(min=1)


def _sides(image: Tensor) -> Tensor:
    return torch.stack(list(image.shape[:2])).float()  # type: ignore[arg-type]


def _padded(inputs: Tensor, spare: Tensor, value: float) -> Tensor:
    down, across = spare.long()
    return pad(inputs, (0, across, 0, down), value=value)  # type: ignore[arg-type]
