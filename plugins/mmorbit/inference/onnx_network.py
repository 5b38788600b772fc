"""Runs an exported model with onnxruntime."""

from pathlib import Path

import numpy as np

from mmorbit.inference.detections import Detection, boxes_within
from mmorbit.weights.exported import open_session
from mmorbit.weights.portable import ModelDescription


class OnnxNetwork:
    """It is called as `TorchNetwork` is."""

    def __init__(self, path: Path, description: ModelDescription, threshold: float) -> None:
        self.session, self.classes = open_session(path), description.classes
        self.threshold = threshold

    def __call__(
        self, image: np.ndarray, shape: tuple[int, int], zoom: float = 1
    ) -> list[Detection]:
        boxes, scores, labels = self.session.run(None, self.inputs(image, zoom))
        return [
            Detection(self.classes[labels[number]], float(scores[number]), box)
            for number, box in boxes_within(boxes, *shape)
        ]

    def inputs(self, image: np.ndarray, zoom: float = 1) -> dict[str, np.ndarray]:
        given = {'image': image, 'least_score': self.threshold, 'zoom': zoom}
        names = (one.name for one in self.session.get_inputs())
        return {name: np.asarray(given[name], np.float32) for name in names}
