"""An export that takes its large weights from the model file beside it, and so is small."""

from pathlib import Path

import onnx
from onnx.external_data_helper import set_external_data

from mmorbit.model_file.compact import read_weights
from mmorbit.model_file.exported import weights_location

MIN_BYTES = 2**14


def hollow(export: Path, model: Path) -> None:
    """Its tensors become ONNX's external data, in the model's weights laid end to end by name."""
    places, end = {}, 0
    for _, weight in sorted(read_weights(model).items()):
        if weight.ndim == 2:  # as the exporter stores a linear layer's
            places[weight.T.tobytes()] = end, True
        places[weight.tobytes()] = end, False
        end += weight.nbytes
    whole, location = onnx.load(export), weights_location(model)
    for tensor in whole.graph.initializer:
        if len(content := tensor.raw_data) >= MIN_BYTES and content in places:
            offset, transposed = places[content]
            set_external_data(tensor, location, offset, len(content))
            tensor.ClearField('raw_data')
            if transposed:
                name, tensor.name = tensor.name, f'{tensor.name}/stored'
                tensor.dims.reverse()
                whole.graph.node.insert(
                    0, onnx.helper.make_node('Transpose', [tensor.name], [name])
                )
    export.write_bytes(whole.SerializeToString())
