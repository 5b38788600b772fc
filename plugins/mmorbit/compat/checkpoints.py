"""Checkpoints that torch opens with its weights-only protection on."""

from pathlib import Path
from typing import Any

import numpy as np
import torch
from safetensors.torch import load_file

from mmorbit.compat.unzipped import read_unzipped
from mmorbit.errors import MMOrbitError

ZIP_START = b'PK\x03\x04'
RESUMED_PREFIX = 'mmorbit/'  # message-hub entries under it are checkpointed
# What mmengine pickles for its log history. Each name is read as `Discarded`, and never imported.
LOG_HISTORY = (
    'mmengine.logging.history_buffer.HistoryBuffer', 'builtins.getattr', 'numpy.ndarray',
    'numpy.dtype', *(  # files that were written beside numpy 1 say `core`
        f'numpy.{core}.multiarray.{name}'
        for core in ('core', '_core') for name in ('_reconstruct', 'scalar')
    ),
)  # fmt: skip


class Discarded:
    def __init__(self, *arguments: object) -> None:
        pass

    def __setstate__(self, state: object) -> None:
        pass


def make_plain(checkpoint: dict[str, Any]) -> None:
    """Strip the objects that mmengine pickles, in place. Its log history is all that is lost."""
    info = checkpoint['message_hub']['runtime_info']
    kept = {key: info[key] for key in info if key.startswith(RESUMED_PREFIX)}
    checkpoint['message_hub'] = {'log_scalars': {}, 'runtime_info': kept, 'resumed_keys': {}}
    for key in checkpoint.keys() - {'state_dict'}:
        checkpoint[key] = _plain(checkpoint[key])


def _plain(value: Any) -> Any:
    if isinstance(value, np.generic | np.ndarray):
        return value.tolist()
    if isinstance(value, dict):
        return {key: _plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return type(value)(map(_plain, value))
    return value


def read_checkpoint(path: Path) -> dict[str, Any]:
    """Open a `.safetensors` or torch file without running anything in it."""
    if not path.is_file():
        raise MMOrbitError(f'No checkpoint at {path}. Check the path, or train a model first.')
    try:
        if path.suffix == '.safetensors':
            return load_file(path)
        with path.open('rb') as file:
            if file.read(len(ZIP_START)) != ZIP_START:
                return read_unzipped(path)
        with torch.serialization.safe_globals([(Discarded, name) for name in LOG_HISTORY]):
            return torch.load(path, map_location='cpu', weights_only=True)
    except Exception as error:  # each kind of damage raises a different type
        raise MMOrbitError(
            f'Cannot read {path} ({type(error).__name__}): it is damaged, or holds more than '
            'weights and plain values. Use another checkpoint.'
        ) from error


def read_state_dict(path: Path) -> dict[str, torch.Tensor]:
    checkpoint = read_checkpoint(path)
    return checkpoint.get('state_dict', checkpoint)
