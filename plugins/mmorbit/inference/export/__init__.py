"""From a portable model to an ONNX file that has been checked against it."""

import shutil
import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
import onnx
import torch
from scipy.ndimage import gaussian_filter

from mmorbit.errors import MMOrbitError
from mmorbit.inference.detector import Detector
from mmorbit.inference.export import int8
from mmorbit.inference.export.graph import write_graph
from mmorbit.inference.network import TorchNetwork
from mmorbit.inference.onnx_network import OnnxNetwork
from mmorbit.recipes.loading import as_folder
from mmorbit.storage import atomic_path
from mmorbit.survey import DataSource, cached_survey
from mmorbit.weights.exported import SOURCE_KEY, digest
from mmorbit.weights.portable import ModelDescription, read_description, read_metadata

MOST_AP_LOST = 0.5
CHECKED_DETECTIONS, SCORE_TOLERANCE, BOX_TOLERANCE = 5, 0.01, 0.5


def export(model: Path, out: Path, source: DataSource | None, say: Callable[[str], None]) -> None:
    """With `source`, the file is in int8 if its validation images allow."""
    description = read_description(model)
    metadata = read_metadata(model) | {SOURCE_KEY: digest(model)}
    with tempfile.TemporaryDirectory() as folder:
        chosen = exact = Path(folder, 'float32.onnx')
        example = torch.from_numpy(_test_card(description, (200, 264))).float()
        write_graph(model, description, example, exact)
        _describe(exact, metadata)
        _check(model, exact, description)
        say('The graph agrees with PyTorch.')
        if source:
            quick = Path(folder, 'int8.onnx')
            chosen = quick if _quantize(exact, quick, source, say) else exact
        with atomic_path(out) as scratch:
            shutil.copyfile(chosen, scratch)


def _quantize(exact: Path, quick: Path, source: DataSource, say: Callable[[str], None]) -> bool:
    """Whether `quick` came out good enough."""
    detector_of = partial(Detector, score_thr=0.02, units=source.units, band=source.band)
    detector = detector_of(exact)
    source = as_folder(source, detector.description.preprocessing)
    survey = cached_survey(source.root, source.labels, source.negatives)
    survey.raise_errors()
    training, held_out = survey.split('train'), survey.split('val')
    if not training or not held_out or not set(survey.classes) <= set(detector.classes):
        raise MMOrbitError(
            f'{source.root} needs training and validation images of {", ".join(detector.classes)} '
            'and no other class. Give the folder that the model was trained on.'
        )
    int8.quantize(detector, training, quick)
    before, after = (int8.average_precision(detector_of(one), held_out) for one in (exact, quick))
    good = 0 < after >= before - MOST_AP_LOST
    kept = 'int8' if good else 'float32'
    say(f'Validation AP is {before:.2f} in float32 and {after:.2f} in int8, so it is in {kept}.')
    return good


def _describe(path: Path, metadata: dict[str, str]) -> None:
    graph = onnx.load(path)
    onnx.helper.set_model_props(graph, metadata)
    onnx.save(graph, path)


def _check(model: Path, graph: Path, description: ModelDescription) -> None:
    """On an image of another size than the traced one."""
    image = _test_card(description, shape := (311, 237))
    expected = TorchNetwork(model, description, 0.001, torch.float32)(image, shape)
    found = OnnxNetwork(graph, description, 0.0005)(image, shape)
    for one in expected[:CHECKED_DETECTIONS]:
        if not any(
            other.label == one.label
            and abs(other.score - one.score) < SCORE_TOLERANCE
            and np.allclose(other.box, one.box, rtol=0, atol=BOX_TOLERANCE)
            for other in found
        ):
            raise MMOrbitError(
                f'The graph of {model} disagrees with PyTorch, so nothing is written. '
                'Predict with the model as it is.'
            )


def _test_card(description: ModelDescription, shape: tuple[int, int]) -> np.ndarray:
    """Bright blobs on a noisy ground."""
    rng, channels = np.random.default_rng(0), 1 if description.one_channel else 3
    blobs = gaussian_filter(rng.standard_normal(shape), (3, 6))
    ground = rng.uniform(20, 50, (*shape, channels))
    return (ground + 140 * (blobs > 2 * blobs.std())[..., None]).astype(np.float32)
