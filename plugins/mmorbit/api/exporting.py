from dataclasses import dataclass
from pathlib import Path
from typing import Unpack

from mmorbit.api.arguments import AnyPath, Folders, Reading, announce, source_of
from mmorbit.errors import MMOrbitError


@dataclass(frozen=True)
class ExportResult:
    path: Path
    int8: bool


def export(
    run: AnyPath,
    *,
    data: Folders | None = None,
    out: AnyPath | None = None,
    **reading: Unpack[Reading],
) -> ExportResult:
    """Write a model as ONNX, by default beside it. With `data`, in int8 if that costs little."""
    from mmorbit.compat.requirements import require_stack
    from mmorbit.model_file.exported import SUFFIX, require_runtime
    from mmorbit.model_file.portable import locate_model
    from mmorbit.shipped import shipped_models

    model, source = locate_model(Path(run)), source_of(data, reading)
    beside = Path(model.name) if model in shipped_models().values() else model
    path = Path(out) if out else beside.with_suffix(SUFFIX)
    if path.suffix != SUFFIX:
        raise MMOrbitError(f'--out got {path}. Name a {SUFFIX} file.')
    if model.suffix == SUFFIX:
        raise MMOrbitError(f'{model} is exported already. Give the model.safetensors.')
    require_runtime('Exporting, to check its result,')
    require_stack('onnx', 'onnxscript')
    from mmorbit.exporting import write_export

    return ExportResult(path, write_export(model, path, source, announce))
