"""An exported model: an ONNX graph, with the model's description among its metadata."""

import hashlib
from functools import lru_cache
from importlib.util import find_spec
from pathlib import Path
from shutil import which
from typing import Any

from mmorbit.errors import MMOrbitError
from mmorbit.threads import usable_cores

SUFFIX = '.onnx'
SOURCE_KEY = 'mmorbit_source'  # the digest of the file that it was exported from
LOCAL_PROVIDERS = ('CUDAExecutionProvider', 'CPUExecutionProvider')


def open_session(path: Path) -> Any:
    return _session(path.resolve(), path.stat().st_mtime_ns)


def exported_metadata(path: Path) -> dict[str, str]:
    return open_session(path).get_modelmeta().custom_metadata_map


def digest(path: Path) -> str:
    return hashlib.sha256(path.read_bytes()).hexdigest()


def export_of(model: Path) -> Path | None:
    """The file beside a portable model, unless the model has changed since it was exported."""
    path = model.with_suffix(SUFFIX)
    current = path.is_file() and exported_metadata(path).get(SOURCE_KEY) == digest(model)
    return path if current else None


def prefers_pytorch() -> bool:
    """It is the faster only on a GPU."""
    return bool(which('nvidia-smi') and find_spec('mmdet'))


def providers() -> list[str]:
    import onnxruntime

    return [name for name in LOCAL_PROVIDERS if name in onnxruntime.get_available_providers()]


@lru_cache(maxsize=2)
def _session(path: Path, modified: int) -> Any:
    import onnxruntime

    onnxruntime.disable_telemetry_events()
    options = onnxruntime.SessionOptions()
    options.log_severity_level = 4  # errors are raised as well
    options.intra_op_num_threads = usable_cores()  # or it takes cores that it was not given
    # Waiting threads would take the processor from other windows.
    options.add_session_config_entry('session.intra_op.allow_spinning', '0')
    content = path.read_bytes()
    try:
        return onnxruntime.InferenceSession(content, options, providers())
    except Exception as error:  # its errors share no base class
        raise MMOrbitError(
            f'{path} is damaged or is not an ONNX model. Export it again.'
        ) from error
