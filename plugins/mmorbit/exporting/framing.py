"""A model's resizing, padding and normalizing, in operations that ONNX has."""

from typing import Any

import torch
from torch import Tensor, nn
from torch.nn.functional import interpolate, pad

from mmorbit.ops.votes import EVERYTHING


class Framing(nn.Module):
    """From an image to a batch of one, the image's height and width in that, and its shrinking.

    `defaults` are those of the inputs that follow the image.
    """

    outputs = ('inputs', 'size', 'shrinking')

    def __init__(self, steps: list[dict[str, Any]], preprocessor: Any) -> None:
        super().__init__()
        self.steps, self.preprocessor = steps, preprocessor
        self.defaults: dict[str, Any] = {'zoom': 1}

    def forward(self, image: Tensor, zoom: Tensor, *view: Tensor) -> tuple[Tensor, ...]:
        inputs, size = image.permute(2, 0, 1)[None], sides_of(image)
        for step in self.steps:
            if step['type'] == 'Resize':
                size = _resized(size, step, zoom)
                inputs = interpolate(inputs, _counts(size, 2), mode='bilinear')
            elif step.get('pad_to_square'):
                inputs = _padded(inputs, size.max() - size, _fill(step))
            elif step.get('size'):
                inputs = _padded(inputs, torch.tensor(step['size'][::-1]) - size, _fill(step))
            else:
                inputs = _padded_to_multiple(inputs, step['size_divisor'], _fill(step))
        preprocessor = self.preprocessor
        if preprocessor._channel_conversion:
            inputs = inputs.flip(1)
        if preprocessor._enable_normalize:
            inputs = (inputs - preprocessor.mean) / preprocessor.std
        inputs = self.viewed(inputs, *view)
        inputs = _padded_to_multiple(inputs, preprocessor.pad_size_divisor, preprocessor.pad_value)
        size = size + 0 * zoom  # a constant would be no output
        return inputs, size, sides_of(image) / size

    def viewed(self, inputs: Tensor, *view: Tensor) -> Tensor:
        return inputs


class CropFraming(Framing):
    """For the refinement pass: it cuts out a `window`, and brings that to the size `enlarged`."""

    def __init__(self, steps: list[dict[str, Any]], preprocessor: Any) -> None:
        super().__init__(steps, preprocessor)
        self.defaults |= {'window': EVERYTHING, 'enlarged': (0, 0)}

    def viewed(self, inputs: Tensor, *view: Tensor) -> Tensor:
        (first, last), enlarged = view[0].flip(0).chunk(2)[::-1], view[1]
        sides = last.minimum(sides_of(inputs, 2)) - first
        (top, left), (height, width) = _counts(first, 0), _counts(sides, 2)
        inputs = inputs.index_select(2, top + torch.arange(height))
        inputs = inputs.index_select(3, left + torch.arange(width))
        return interpolate(inputs, _counts(enlarged.maximum(sides), 2), mode='bicubic')


def sides_of(pixels: Tensor, first_axis: int = 0) -> Tensor:
    return torch.stack([torch.scalar_tensor(side) for side in pixels.shape[first_axis:][:2]])


def _counts(values: Tensor, least: int) -> list[int]:
    """The exporter cannot see values, and has to be told what it may assume of them."""
    counts = values.long().tolist()
    for count in counts:
        torch._check(count >= least)
    return counts


def _resized(size: Tensor, step: dict, zoom: Tensor) -> Tensor:
    """By the rules of mmcv's `Resize`."""
    if 'scale_factor' in step:
        factor = zoom * step['scale_factor']
    elif step.get('keep_ratio'):
        factor = torch.minimum(max(step['scale']) / size.max(), min(step['scale']) / size.min())
    else:
        return torch.tensor(step['scale'][::-1], dtype=torch.float32)
    return (size * factor + 0.5).floor().clamp(min=1)


def _fill(step: dict[str, Any]) -> Tensor:
    """That of mmcv's `Pad`, which takes one value, one for each channel, or a dict of those."""
    value = step.get('pad_val', 0)
    value = value.get('img', 0) if isinstance(value, dict) else value
    return torch.tensor(value, dtype=torch.float32).reshape(-1, 1, 1)


def _padded_to_multiple(inputs: Tensor, step: int, value: float | Tensor) -> Tensor:
    size = sides_of(inputs, 2)
    return inputs if step == 1 else _padded(inputs, (size / step).ceil() * step - size, value)


def _padded(inputs: Tensor, spare: Tensor, value: float | Tensor) -> Tensor:
    down, across = _counts(spare, 0)
    if isinstance(value, Tensor):
        return pad(inputs - value, (0, across, 0, down)) + value
    return pad(inputs, (0, across, 0, down), value=float(value))
