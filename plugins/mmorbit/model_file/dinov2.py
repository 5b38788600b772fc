"""DINOv2's own weights, which a compact model file names and does not hold."""

import os
from pathlib import Path

import numpy as np
from safetensors.numpy import load_file

from mmorbit.errors import MMOrbitError
from mmorbit.model_file.imagenet import locate_weights
from mmorbit.storage import digest

SOURCE = 'timm/vit_small_patch14_dinov2.lvd142m'
DIGEST = '04d27f3400d059fc0cfd7d17dd1909a75bf3ea8fb3eeb48b97cb99e57ee20081'
PREFIX = 'backbone.network.model.'  # of their names in a network with `FineViT`
VARIABLE = 'MMORBIT_DINOV2'


def dinov2_weights() -> dict[str, np.ndarray]:
    """From the folder or file in `MMORBIT_DINOV2`, or else from Hugging Face or its cache."""
    advice = f'Put the model.safetensors of {SOURCE} in a folder, and set {VARIABLE} to that.'
    if given := os.environ.get(VARIABLE):
        path = Path(given).expanduser()
        path = path / 'model.safetensors' if path.is_dir() else path
    else:
        try:
            path = locate_weights(SOURCE)
        except MMOrbitError as error:
            cause = type(error.__cause__).__name__
            raise MMOrbitError(f'Cannot download DINOv2, 88 MB ({cause}). {advice}') from error
    if not path.is_file() or digest(path) != DIGEST:
        raise MMOrbitError(f'{path} is missing or is not the DINOv2 that the model needs. {advice}')
    return {PREFIX + name: weight for name, weight in load_file(path).items()}
