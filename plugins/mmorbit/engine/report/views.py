"""The network's input as a picture."""

from typing import Any

import torch
from PIL import Image


def picture_of(inputs: torch.Tensor) -> Image.Image:
    """`inputs` is one packed image: blue, green and red from 0 to 255."""
    pixels = inputs.clamp(0, 255).byte().expand(3, -1, -1).flip(0).permute(1, 2, 0)
    return Image.fromarray(pixels.cpu().numpy())


def first_view(packed: dict[str, Any]) -> tuple[torch.Tensor, Any]:
    """A sample's input and labels; with test-time augmentation, those of the plain view."""
    inputs, sample = packed['inputs'], packed['data_samples']
    return (inputs[0], sample[0]) if isinstance(inputs, list) else (inputs, sample)
