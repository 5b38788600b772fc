"""8-bit arithmetic for an exported model, and what it costs."""

import re
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
import onnx
from onnxruntime import quantization, set_default_logger_severity

from mmorbit.data.coco import to_coco, to_results
from mmorbit.detector import Detector
from mmorbit.evaluation.scores import evaluate, summarize
from mmorbit.exporting.writing import hushed
from mmorbit.inference.onnx_backend import OnnxBackend
from mmorbit.ops.cropping import window_over
from mmorbit.ops.rotated import any_turned, corners_of_target
from mmorbit.structures import LabelledImage

CALIBRATION_IMAGES, CALIBRATION_SIDE = 64, 512
# Scores, boxes and masks stay in float32.
LAYERS = re.compile(
    r'network/model\.(backbone|neck|mask_head\.(coarse|fine)'
    r'|bbox_head\.(hidden|refiner\.(backbone|lateral|hidden)))\b'
)
ERRORS_ONLY = 3
OPERATIONS = ['Conv', 'Add', 'Relu', 'Resize', 'MaxPool']


class Samples(quantization.CalibrationDataReader):
    """A window around a target of each of some images."""

    def __init__(self, detector: Detector, images: Sequence[LabelledImage]) -> None:
        self.inputs = self._inputs(detector, images[:: -(-len(images) // CALIBRATION_IMAGES)])

    def get_next(self) -> dict[str, np.ndarray] | None:
        return next(self.inputs, None)

    @staticmethod
    def _inputs(detector: Detector, images: Sequence[LabelledImage]) -> Iterator[dict]:
        network = OnnxBackend(detector.path, detector.description, threshold=1)
        for image in images:
            box = image.targets[0].box if image.targets else image.extent
            with detector.open(Path(image.file), image.file) as scene:
                yield network.inputs(scene.read(window_over(box, CALIBRATION_SIDE, scene.extent)))


def quantize(detector: Detector, images: Sequence[LabelledImage], out: Path) -> None:
    """`detector` runs the float32 export."""
    graph = onnx.load(detector.path)
    set_default_logger_severity(ERRORS_ONLY)
    with hushed():
        quantization.quantize_static(
            graph,
            out,
            Samples(detector, images),
            op_types_to_quantize=OPERATIONS,
            nodes_to_quantize=[node.name for node in graph.graph.node if _is_layer(node)],
            per_channel=True,
            reduce_range=True,  # full 8-bit weights overflow on processors without VNNI
            activation_type=quantization.QuantType.QUInt8,
        )
        if detector.description.network['backbone']['type'] == 'FineViT':
            # A transformer's activations vary too much for fixed scales.
            quantization.quantize_dynamic(out, out, ['MatMul'], per_channel=True, reduce_range=True)


def average_precision(detector: Detector, images: Sequence[LabelledImage]) -> float:
    """Of masks or rotated boxes, if the model gives them."""
    found = [
        result
        for number, image in enumerate(images, 1)
        for result in to_results(detector.find_in(image), number, (image.height, image.width))
    ]
    given = found[0] if found else {}
    true = (corners_of_target(target) for image in images for target in image.targets)
    kind = 'rotated' if 'corners' in given and any_turned(true) else 'bbox'
    kind = 'segm' if 'segmentation' in given else kind
    truth = to_coco(images, detector.classes, rotated=kind == 'rotated')
    scores = summarize(evaluate(truth, found, kind), detector.classes)
    return scores['rotated_AP' if kind == 'rotated' else 'AP']


def _is_layer(node: onnx.NodeProto) -> bool:
    return node.op_type in OPERATIONS and bool(LAYERS.match(node.name))
