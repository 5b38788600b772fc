"""The network's input as a picture."""

import torch
from PIL import Image


def picture_of(inputs: torch.Tensor) -> Image.Image:
    """`inputs` is one packed image: blue, green and red from 0 to 255."""
    pixels = inputs.clamp(0, 255).byte().expand(3, -1, -1).flip(0).permute(1, 2, 0)
    return Image.fromarray(pixels.cpu().numpy())
