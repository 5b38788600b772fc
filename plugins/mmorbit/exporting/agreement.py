"""Checks an exported graph against PyTorch."""

from pathlib import Path

import numpy as np
from scipy.ndimage import gaussian_filter

from mmorbit.engine.torch_backend import load_backend
from mmorbit.errors import MMOrbitError
from mmorbit.exporting.graphs import MIN_SCORE_THR
from mmorbit.inference.onnx_backend import OnnxBackend
from mmorbit.model_file.portable import ModelDescription
from mmorbit.structures import Instances

CHECKED_DETECTIONS = 5
SCORE_TOLERANCE, BOX_TOLERANCE, MASK_TOLERANCE = 0.01, 0.5, 0.05


def check_agreement(model: Path, graph: Path, description: ModelDescription) -> None:
    """On an image of another size than the one it was exported with."""
    image = trial_image(description, shape := (311, 237))
    original = load_backend(model, description, 2 * MIN_SCORE_THR, exact=True)
    exported = OnnxBackend(graph, description, MIN_SCORE_THR)
    if exported.votes:  # it may find nothing here, so its maps are compared
        maps, head = [], original.step.__self__.mask_head
        head.register_forward_hook(lambda _, inputs, outputs: maps.append(head.maps(*outputs)))
        original(image, shape)
        agrees = all(
            ours.shape == theirs.shape[1:]
            and np.allclose(ours, theirs[0].cpu(), SCORE_TOLERANCE, SCORE_TOLERANCE)
            for ours, theirs in zip(
                exported.session.run(None, exported.inputs(image)), maps[0], strict=False
            )
        )
    else:
        found, expected = exported(image, shape), original(image, shape)[:CHECKED_DETECTIONS]
        agrees = all(_alike(expected[[n] * len(found)], found).any() for n in range(len(expected)))
    if not agrees:
        raise MMOrbitError(
            f'The graph of {model} disagrees with PyTorch, so nothing is written. '
            'Predict with the model as it is.'
        )


def trial_image(description: ModelDescription, shape: tuple[int, int]) -> np.ndarray:
    """Bright blobs on a noisy ground."""
    rng, channels = np.random.default_rng(0), 1 if description.preprocess.one_channel else 3
    blobs = gaussian_filter(rng.standard_normal(shape), (3, 6))
    ground = rng.uniform(20, 50, (*shape, channels))
    return (ground + 140 * (blobs > 2 * blobs.std())[..., None]).astype(np.float32)


def _alike(one: Instances, other: Instances) -> np.ndarray:
    alike = (one.labels == other.labels) & (abs(one.scores - other.scores) < SCORE_TOLERANCE)
    alike &= (abs(one.boxes - other.boxes) <= BOX_TOLERANCE).all(axis=1)
    if len(one.masks) or len(one.corners):
        alike &= one.areas + other.areas - 2 * one.shared_with(other) <= MASK_TOLERANCE * one.areas
    return np.asarray(alike)
