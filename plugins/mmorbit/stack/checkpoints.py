"""Checkpoints that torch opens with its weights-only protection on."""

import functools
import tarfile
import zipfile
from contextlib import suppress
from pathlib import Path
from pickle import UnpicklingError
from typing import Any

import numpy as np
import torch
from safetensors.torch import load_file

from mmorbit.errors import MMOrbitError

RESUMED_PREFIX = 'mmorbit/'  # message-hub entries under it are checkpointed
# What mmengine pickles for its log history. Each name is read as `Discarded`, and never imported.
LOG_HISTORY = (
    'mmengine.logging.history_buffer.HistoryBuffer', 'builtins.getattr', 'numpy.ndarray',
    'numpy.dtype', *(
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
        if _escapes_protection(path):
            raise UnpicklingError
        load = functools.partial(torch.load, path, map_location='cpu', weights_only=True)
        with suppress(UnpicklingError):  # torch before 2.6 has no stand-ins, and gets this far only
            return load()
        with torch.serialization.safe_globals([(Discarded, name) for name in LOG_HISTORY]):
            return load()
    except Exception as error:  # each kind of damage raises a different type
        newer = ", or torch 2.6 or later for mmdet's own" if torch.__version__ < '2.6' else ''
        raise MMOrbitError(
            f'Cannot read {path} ({type(error).__name__}): it is damaged, or holds more than '
            f'weights and plain values. Use another checkpoint{newer}.'
        ) from error


def _escapes_protection(path: Path) -> bool:
    """Before 2.6, torch ignores `weights_only` for tar and TorchScript archives."""
    if zipfile.is_zipfile(path):
        with zipfile.ZipFile(path) as archive:
            if any(name.endswith('constants.pkl') for name in archive.namelist()):
                return True
    return tarfile.is_tarfile(path)


def read_state_dict(path: Path) -> dict[str, torch.Tensor]:
    checkpoint = read_checkpoint(path)
    return checkpoint.get('state_dict', checkpoint)
