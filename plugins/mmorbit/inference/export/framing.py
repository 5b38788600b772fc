"""A model's resizing, padding and normalizing, in operations that ONNX has."""

from typing import Any

import torch
from torch import Tensor
from torch.nn.functional import interpolate, pad


def framed(
    image: Tensor, steps: list[dict[str, Any]], preprocessor: Any, zoom: Tensor
) -> tuple[Tensor, Tensor]:
    """The normalized batch of one, and the height and width that the image has within it."""
    inputs, size = image.permute(2, 0, 1)[None], sides_of(image)
    for step in steps:
        if step['type'] == 'Resize':
            size = _resized(size, step, zoom)
            inputs = interpolate(inputs, list(size.long()), mode='bilinear')
        else:
            inputs = _padded(inputs, torch.tensor(step['size'][::-1]) - size, 0)
    if preprocessor._channel_conversion:
        inputs = inputs.flip(1)
    return (inputs - preprocessor.mean) / preprocessor.std, size


def padded_to_fit(inputs: Tensor, preprocessor: Any) -> Tensor:
    if (step := preprocessor.pad_size_divisor) == 1:
        return inputs
    size = sides_of(inputs, 2)
    return _padded(inputs, (size / step).ceil() * step - size, preprocessor.pad_value)


def sides_of(pixels: Tensor, first_axis: int = 0) -> Tensor:
    return torch.stack(list(pixels.shape[first_axis : first_axis + 2])).float()  # type: ignore[arg-type]


def _resized(size: Tensor, step: dict, zoom: Tensor) -> Tensor:
    """By the rules of mmcv's `Resize`."""
    if 'scale_factor' in step:
        factor = zoom * step['scale_factor']
    elif step.get('keep_ratio'):
        factor = torch.minimum(max(step['scale']) / size.max(), min(step['scale']) / size.min())
    else:
        return torch.tensor(step['scale'][::-1], dtype=torch.float32)
    return (size * factor + 0.5).floor().clamp(min=1)


def _padded(inputs: Tensor, spare: Tensor, value: float) -> Tensor:
    down, across = spare.long()
    return pad(inputs, (0, across, 0, down), value=value)  # type: ignore[arg-type]
