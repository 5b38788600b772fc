"""A model's resizing, padding and normalizing, in operations that ONNX has."""

from typing import Any

import torch
from torch import Tensor, nn
from torch.nn.functional import interpolate, pad

from mmorbit.model_file.preprocess import Preprocess
from mmorbit.ops.votes import EVERYTHING


class Framing(nn.Module):
    """From an image to a batch of one, the image's height and width in that, and its shrinking.

    `defaults` are those of the inputs that follow the image.
    """

    outputs = ('inputs', 'size', 'shrinking')

    def __init__(self, preprocess: Preprocess, preprocessor: Any) -> None:
        super().__init__()
        self.preprocess, self.preprocessor = preprocess, preprocessor
        self.defaults: dict[str, Any] = {'zoom': 1}

    def forward(self, image: Tensor, zoom: Tensor, *view: Tensor) -> tuple[Tensor, ...]:
        inputs, wanted = image.permute(2, 0, 1)[None], self.preprocess
        if wanted.pad_first:
            inputs = _framed(inputs, wanted)
        size = before = sides_of(inputs, 2)
        if wanted.size or wanted.scale:
            size = _resized(size, wanted, zoom)
            inputs = interpolate(inputs, _counts(size, 2), mode='bilinear')
        if not wanted.pad_first:
            inputs = _framed(inputs, wanted)
        preprocessor = self.preprocessor
        if preprocessor._channel_conversion:
            inputs = inputs.flip(1)
        if preprocessor._enable_normalize:
            inputs = (inputs - preprocessor.mean) / preprocessor.std
        inputs = self.viewed(inputs, *view)
        inputs = _padded_to_multiple(inputs, preprocessor.pad_size_divisor, preprocessor.pad_value)
        size = size + 0 * zoom  # a constant would be no output
        return inputs, size, before / size

    def viewed(self, inputs: Tensor, *view: Tensor) -> Tensor:
        return inputs


class CropFraming(Framing):
    """For the refinement pass: it cuts out a `window`, and brings that to the size `enlarged`."""

    def __init__(self, preprocess: Preprocess, preprocessor: Any) -> None:
        super().__init__(preprocess, preprocessor)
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


def _resized(size: Tensor, wanted: Preprocess, zoom: Tensor) -> Tensor:
    """By the rules of mmcv's `Resize`."""
    if not wanted.size:
        factor = zoom * (wanted.scale or 1)
    elif wanted.keep_ratio:
        factor = torch.minimum(max(wanted.size) / size.max(), min(wanted.size) / size.min())
    else:
        return torch.tensor(wanted.size[::-1], dtype=torch.float32)
    return (size * factor + 0.5).floor().clamp(min=1)


def _framed(inputs: Tensor, wanted: Preprocess) -> Tensor:
    """By the rules of mmcv's `Pad`."""
    fill = torch.tensor(wanted.pad_value, dtype=torch.float32).reshape(-1, 1, 1)
    if wanted.pad_to_square:
        inputs = _padded(inputs, sides_of(inputs, 2).max() - sides_of(inputs, 2), fill)
    if wanted.pad_size:
        spare = torch.tensor(wanted.pad_size[::-1]) - sides_of(inputs, 2)
        inputs = _padded(inputs, spare.clamp(min=0), fill)
    return _padded_to_multiple(inputs, wanted.pad_divisor or 1, fill)


def _padded_to_multiple(inputs: Tensor, step: int, value: float | Tensor) -> Tensor:
    size = sides_of(inputs, 2)
    return inputs if step == 1 else _padded(inputs, (size / step).ceil() * step - size, value)


def _padded(inputs: Tensor, spare: Tensor, value: float | Tensor) -> Tensor:
    down, across = _counts(spare, 0)
    if isinstance(value, Tensor):
        return pad(inputs - value, (0, across, 0, down)) + value
    return pad(inputs, (0, across, 0, down), value=float(value))
