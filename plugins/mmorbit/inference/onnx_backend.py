"""Runs an exported model with onnxruntime."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from mmorbit.model_file.exported import open_session
from mmorbit.model_file.portable import ModelDescription
from mmorbit.ops.pasting import paste
from mmorbit.ops.refinement import refined
from mmorbit.ops.votes import TEST_CFG, Votes
from mmorbit.structures import Instances, Window


class OnnxBackend:
    """It is called as `TorchBackend` is."""

    def __init__(self, path: Path, description: ModelDescription, threshold: float) -> None:
        self.session = open_session(path)
        self.threshold, self.kind = threshold, description.network['type']
        self.test_cfg = description.network.get('test_cfg') or {}
        self.outputs = [one.name for one in self.session.get_outputs()]
        self.votes = 'boxes' not in self.outputs

    def __call__(self, image: np.ndarray, shape: tuple[int, int], zoom: float = 1) -> Instances:
        return (self._voted if self.votes else self._boxed)(image, shape, zoom)

    def inputs(self, image: np.ndarray, zoom: float = 1, **more: Any) -> dict[str, np.ndarray]:
        given = {'image': image, 'score_thr': self.threshold, 'zoom': zoom, **more}
        given['least_score'] = self.threshold  # its name in format 1
        taken = [*self.session.get_inputs(), *self.session.get_overridable_initializers()]
        return {
            one.name: np.asarray(given[one.name], np.float32) for one in taken if one.name in given
        }

    def _boxed(self, image: np.ndarray, shape: tuple[int, int], zoom: float) -> Instances:
        boxes, scores, labels, *more = self.session.run(None, self.inputs(image, zoom))
        found, frame = Instances(boxes.astype(float), labels, scores), (0, 0, shape[1], shape[0])
        if 'corners' in self.outputs:
            found = replace(found, corners=more[0].astype(float))
        if 'masks' in self.outputs:
            threshold = self.test_cfg['rcnn']['mask_thr_binary']
            pasted = [
                paste(cells, first, (last - first) / len(cells), frame, threshold)
                for cells, (first, last) in zip(more[0], boxes.reshape(-1, 2, 2), strict=True)
            ]
            found = found.with_masks(pasted)
        return found.within(frame)

    def _voted(self, image: np.ndarray, shape: tuple[int, int], zoom: float) -> Instances:
        test_cfg = {**TEST_CFG, **self.test_cfg, 'score_thr': self.threshold}

        def look(window: Window, enlarged: list[int]) -> Votes:
            inputs = self.inputs(image, zoom, window=window, enlarged=enlarged)
            probabilities, embeddings, _ = self.session.run(None, inputs)
            return Votes(probabilities, embeddings, test_cfg)

        probabilities, embeddings, size = self.session.run(None, self.inputs(image, zoom))
        votes = Votes(probabilities, embeddings, test_cfg)
        if self.kind == 'CloseUpSegmentor':
            votes = refined(votes, look, *size.astype(int).tolist())
        return votes.outlines(shape, (size / image.shape[:2])[::-1])
