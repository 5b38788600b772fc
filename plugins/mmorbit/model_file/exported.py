"""An exported model: an ONNX graph, with the model's description among its metadata."""

from functools import lru_cache
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from mmorbit.errors import MMOrbitError
from mmorbit.model_file.compact import read_weights
from mmorbit.storage import digest, fingerprint
from mmorbit.threads import usable_cores

SUFFIX = '.onnx'
SOURCE_KEY = 'mmorbit_source'  # the digest of the file that it was exported from
HOLLOW = 'mmorbit-weights-'  # starts the location of weights that are in the model file beside it
LOCAL_PROVIDERS = ('CUDAExecutionProvider', 'CPUExecutionProvider')


def require_runtime(subject: object) -> None:
    if not find_spec('onnxruntime'):
        raise MMOrbitError(
            f'{subject} needs onnxruntime, which is not installed. Run pip install onnxruntime, on '
            "Python 3.14 if yours has no build. With mmorbit's mmdet extra, a model.safetensors "
            'predicts without it.'
        )


def open_session(path: Path) -> Any:
    require_runtime(path)
    return _session(path.resolve(), fingerprint(path))


def exported_metadata(path: Path) -> dict[str, str]:
    return open_session(path).get_modelmeta().custom_metadata_map


def is_export(path: Path) -> bool:
    try:
        return SOURCE_KEY in exported_metadata(path)
    except MMOrbitError, OSError:
        return False


def export_of(model: Path) -> Path | None:
    """The file beside a portable model, unless the model has changed since it was exported."""
    path = model.with_suffix(SUFFIX)
    current = path.is_file() and exported_metadata(path).get(SOURCE_KEY) == digest(model)
    return path if current else None


def weights_location(model: Path) -> str:
    return HOLLOW + digest(model)


def providers() -> list[str]:
    import onnxruntime

    return [name for name in LOCAL_PROVIDERS if name in onnxruntime.get_available_providers()]


@lru_cache(maxsize=2)
def _session(path: Path, state: object) -> Any:
    import onnxruntime

    onnxruntime.disable_telemetry_events()
    options = onnxruntime.SessionOptions()
    options.log_severity_level = 4  # errors are raised as well
    options.intra_op_num_threads = usable_cores()  # or it takes cores that it was not given
    # Waiting threads would take the processor from other windows.
    options.add_session_config_entry('session.intra_op.allow_spinning', '0')
    content = path.read_bytes()
    if HOLLOW.encode() in content:
        model = path.with_suffix('.safetensors')
        if not model.is_file() or (location := weights_location(model)).encode() not in content:
            raise MMOrbitError(f'{path} needs the {model.name} that it came with beside it.')
        weights = b''.join(weight.tobytes() for _, weight in sorted(read_weights(model).items()))
        options.add_external_initializers_from_files_in_memory(
            [location], [weights], [len(weights)]
        )
    exact = [{'use_tf32': 0} if name.startswith('CUDA') else {} for name in providers()]
    try:
        return onnxruntime.InferenceSession(content, options, providers(), exact)
    except Exception as error:  # its errors share no base class
        raise MMOrbitError(
            f'{path} is damaged or is not an ONNX model. Move it away, and export again.'
        ) from error
