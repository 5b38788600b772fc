"""Runs an exported model with onnxruntime."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from mmorbit.inference.detections import Detection, boxes_within
from mmorbit.model_file.exported import open_session
from mmorbit.model_file.portable import ModelDescription
from mmorbit.ops.pasting import paste
from mmorbit.ops.refinement import refined
from mmorbit.ops.votes import TEST_CFG, Votes
from mmorbit.structures import Window


class OnnxBackend:
    """It is called as `TorchBackend` is."""

    def __init__(self, path: Path, description: ModelDescription, threshold: float) -> None:
        self.session, self.classes = open_session(path), description.classes
        self.threshold, self.kind = threshold, description.network['type']
        self.test_cfg = description.network.get('test_cfg') or {}
        self.votes = self.session.get_outputs()[0].name != 'boxes'

    def __call__(
        self, image: np.ndarray, shape: tuple[int, int], zoom: float = 1
    ) -> list[Detection]:
        return list((self._voted if self.votes else self._boxed)(image, shape, zoom))

    def inputs(self, image: np.ndarray, zoom: float = 1, **more: Any) -> dict[str, np.ndarray]:
        given = {'image': image, 'score_thr': self.threshold, 'zoom': zoom, **more}
        given['least_score'] = self.threshold  # its name in format 1
        taken = [*self.session.get_inputs(), *self.session.get_overridable_initializers()]
        return {
            one.name: np.asarray(given[one.name], np.float32) for one in taken if one.name in given
        }

    def _boxed(self, image: np.ndarray, shape: tuple[int, int], zoom: float) -> Iterator[Detection]:
        boxes, scores, labels, *masks = self.session.run(None, self.inputs(image, zoom))
        for number, box in boxes_within(boxes, *shape):
            found = (self.classes[labels[number]], float(scores[number]), box)
            if not masks:
                yield Detection(*found)
                continue
            probabilities, (first, last) = masks[0][number], boxes[number].reshape(2, 2)
            cell, least = (
                (last - first) / len(probabilities),
                self.test_cfg['rcnn']['mask_thr_binary'],
            )
            if drawn := paste(probabilities, first, cell, (0, 0, shape[1], shape[0]), least):
                yield Detection(*found, drawn[1], drawn[0][:2])

    def _voted(self, image: np.ndarray, shape: tuple[int, int], zoom: float) -> Iterator[Detection]:
        test_cfg = {**TEST_CFG, **self.test_cfg, 'score_thr': self.threshold}

        def look(window: Window, enlarged: list[int]) -> Votes:
            inputs = self.inputs(image, zoom, window=window, enlarged=enlarged)
            probabilities, embeddings, _ = self.session.run(None, inputs)
            return Votes(probabilities, embeddings, test_cfg)

        probabilities, embeddings, size = self.session.run(None, self.inputs(image, zoom))
        votes = Votes(probabilities, embeddings, test_cfg)
        if self.kind == 'CloseUpSegmentor':
            votes = refined(votes, look, *size.astype(int).tolist())
        for score, label, box, mask in votes.outlines(shape, (size / image.shape[:2])[::-1]):
            yield Detection(self.classes[label], score, box, mask, box[:2])
