"""Finds ImageNet weights, in a local file or on Hugging Face."""

import re
from pathlib import Path

from mmorbit.errors import MMOrbitError

HUB_NAME = re.compile(r'[\w-][\w.-]*/[\w.-]+')
FILE_SUFFIXES = ('.safetensors', '.pth', '.pt', '.bin')
MAX_HUB_TIMEOUT = 86_400  # seconds


def limit_hub_timeout() -> None:
    """Mirrors have users set it to decades, and httpcore2 2.19 overflows past 24 days."""
    from huggingface_hub import constants

    constants.HF_HUB_ETAG_TIMEOUT = min(constants.HF_HUB_ETAG_TIMEOUT, MAX_HUB_TIMEOUT)


def locate_weights(source: str) -> Path:
    """`source` is a path, or a Hugging Face name such as `timm/resnet50.tv_in1k`."""
    path = Path(source).expanduser()
    if path.is_file():
        return path
    if path.suffix in FILE_SUFFIXES or not HUB_NAME.fullmatch(source):
        raise MMOrbitError(
            f'No weights file at {source}. Name a ResNet file or a Hugging Face model.'
        )
    from huggingface_hub import hf_hub_download, try_to_load_from_cache

    cached = try_to_load_from_cache(source, 'model.safetensors')
    if isinstance(cached, str):
        return Path(cached)
    limit_hub_timeout()
    try:
        return Path(hf_hub_download(source, 'model.safetensors'))
    except Exception as error:  # the hub raises its HTTP client's errors as well as its own
        raise MMOrbitError(
            f'Cannot download {source} from Hugging Face ({type(error).__name__}). Check the '
            'connection, or pass a local file: --cfg-options model.backbone.init_cfg.source=FILE'
        ) from error
