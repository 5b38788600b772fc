"""Writes a graph as an ONNX file."""

import ast
import logging
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import onnx
import torch
from onnx.compose import add_prefix, merge_models
from onnx_ir.passes.common import ClearMetadataAndDocStringPass
from torch import Tensor, nn

from mmorbit.exporting.graphs import Graph

OPSET = 18


def write_graph(graph: Graph, example: np.ndarray, metadata: dict[str, str], out: Path) -> None:
    """The framing is exported apart and then joined on.

    Its output's size depends on values, and torch cannot follow such a size through a network.
    """
    framing = graph.framing
    defaults = {
        name: np.array(value, np.float32)
        for name, value in (framing.defaults | graph.defaults).items()
    }
    values = {name: torch.from_numpy(one) for name, one in {'image': example, **defaults}.items()}
    given = {name: values[name] for name in ('image', *framing.defaults)}
    framed = dict(zip(framing.outputs, framing(*given.values()), strict=True))
    first = _exported(framing, given, (0, 1), framing.outputs)
    taken = framed | {name: values[name] for name in graph.defaults}
    second = _exported(graph, taken, (2, 3), graph.outputs)
    for part, prefix in ((first, 'framing/'), (second, 'network/')):
        add_prefix(part, prefix, rename_inputs=False, rename_outputs=False, inplace=True)
    passed = graph.passed_on
    joints = [(name, name) for name in framing.outputs]
    model = merge_models(first, second, joints, outputs=[*graph.outputs, *passed])
    ends = {end.name: end for end in model.graph.output}
    del model.graph.output[:]
    model.graph.output.extend(ends[name] for name in (*graph.outputs, *passed))
    # An input that has an initializer is optional.
    model.graph.initializer.extend(
        onnx.numpy_helper.from_array(value, name) for name, value in defaults.items()
    )
    onnx.helper.set_model_props(model, metadata)
    onnx.save(model, out)


def _exported(
    module: nn.Module, inputs: dict[str, Tensor], free_axes: Sequence[int], outputs: Sequence[str]
) -> onnx.ModelProto:
    """Only the first input may change its shape."""
    shapes = torch.export.ShapesCollection()
    values = tuple(value.detach().contiguous() for value in inputs.values())
    shapes[values[0]] = dict.fromkeys(free_axes, torch.export.Dim.AUTO)
    with hushed(), torch.no_grad():
        program = torch.onnx.export(
            module.eval(),
            values,
            input_names=list(inputs),
            output_names=outputs,
            dynamic_shapes=shapes.dynamic_shapes(module, values),
            opset_version=OPSET,
            verbose=False,
        )
    assert program is not None
    for node in program.model.graph.all_nodes():
        scopes = ast.literal_eval(node.metadata_props.get('pkg.torch.onnx.name_scopes', '[]'))
        node.name = '/'.join([*scopes[-2:-1], str(node.name)])  # int8 picks layers by it
    ClearMetadataAndDocStringPass()(program.model)  # it would tell the paths of this machine
    return program.model_proto


@contextmanager
def hushed() -> Iterator[None]:
    """The exporter and the quantizer advise much that does not apply; the result is checked."""
    logging.disable(logging.WARNING)
    try:
        with warnings.catch_warnings(action='ignore'):
            yield
    finally:
        logging.disable(logging.NOTSET)
