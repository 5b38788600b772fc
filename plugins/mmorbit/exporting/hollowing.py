"""An export that takes its large weights from the model file beside it, and so is small."""

from pathlib import Path

import numpy as np
import onnx
from onnx.external_data_helper import set_external_data

from mmorbit.model_file.compact import read_weights
from mmorbit.model_file.exported import weights_location

MIN_BYTES = 2**14


def hollow(export: Path, model: Path) -> None:
    """Its tensors become ONNX's external data, in the model's weights laid end to end by name."""
    offsets, end = {}, 0
    for _, weight in sorted(read_weights(model).items()):
        offsets[content := np.ascontiguousarray(weight).tobytes()] = end
        end += len(content)
    graph, location = onnx.load(export), weights_location(model)
    for tensor in graph.graph.initializer:
        if len(content := tensor.raw_data) >= MIN_BYTES and content in offsets:
            set_external_data(tensor, location, offsets[content], len(content))
            tensor.ClearField('raw_data')
    export.write_bytes(graph.SerializeToString())
