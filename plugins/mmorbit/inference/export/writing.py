"""Traces a graph into an ONNX file."""

import warnings
from pathlib import Path
from typing import Any

import numpy as np
import onnx
import torch

from mmorbit.inference.export.graphs import Graph

OPSET = 17
TRACING: dict[str, Any] = {'dynamo': False} if torch.__version__ >= '2.5' else {}


def write_graph(graph: Graph, example: np.ndarray, metadata: dict[str, str], out: Path) -> None:
    defaults = {name: np.array(value, np.float32) for name, value in graph.defaults.items()}
    inputs = {'image': example, **defaults}
    if 'least_score' in inputs:  # so that the trace meets some detections
        inputs['least_score'] = np.zeros((), np.float32)
    with warnings.catch_warnings():
        warnings.simplefilter('ignore')  # about tracing; the result is checked instead
        torch.onnx.export(
            graph,
            tuple(map(torch.from_numpy, inputs.values())),
            str(out),
            input_names=list(inputs),
            output_names=list(graph.outputs),
            dynamic_axes={'image': {0: 'height', 1: 'width'}},
            opset_version=OPSET,
            **TRACING,
        )
    model = onnx.load(out)
    # An input that has an initializer is optional. The trace drops those that it does not use.
    model.graph.initializer.extend(
        onnx.numpy_helper.from_array(defaults[one.name], one.name) for one in model.graph.input[1:]
    )
    onnx.helper.set_model_props(model, metadata)
    onnx.save(model, out)
