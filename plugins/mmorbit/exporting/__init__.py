"""From a portable model to an ONNX file that has been checked against it."""

import os
import shutil
import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path

from mmorbit.autoconfig.loading import as_folder
from mmorbit.data.index import DataSource
from mmorbit.detector import Detector
from mmorbit.errors import MMOrbitError
from mmorbit.exporting import int8
from mmorbit.exporting.agreement import check_agreement, trial_image
from mmorbit.exporting.graphs import graph_of
from mmorbit.exporting.writing import write_graph
from mmorbit.model_file.exported import SOURCE_KEY, is_export
from mmorbit.model_file.portable import read_description
from mmorbit.storage import atomic_path, digest

MAX_AP_LOST = 0.5


def write_export(
    model: Path, out: Path, source: DataSource | None, say: Callable[[str], None]
) -> bool:
    """Whether it is in int8: with `source`, it is if the validation images allow."""
    if os.path.lexists(out) and not is_export(out):
        raise MMOrbitError(
            f'{out} is in the way, and is no export of ours. Move it, or change --out.'
        )
    description = read_description(model)
    metadata = description.metadata() | {SOURCE_KEY: digest(model)}
    with tempfile.TemporaryDirectory() as folder:
        chosen = exact = Path(folder, 'float32.onnx')
        write_graph(
            graph_of(model, description), trial_image(description, (200, 264)), metadata, exact
        )
        check_agreement(model, exact, description)
        say('The graph agrees with PyTorch.')
        if source:
            quick = Path(folder, 'int8.onnx')
            chosen = quick if _quantize(exact, quick, source, say) else exact
        with atomic_path(out) as scratch:
            shutil.copyfile(chosen, scratch)
    return chosen != exact


def _quantize(exact: Path, quick: Path, source: DataSource, say: Callable[[str], None]) -> bool:
    """Whether `quick` came out good enough."""
    detector_of = partial(Detector, score_thr=0.02, units=source.units, band=source.band)
    detector = detector_of(exact)
    source = as_folder(source, detector.preprocess)
    index = source.index()
    index.raise_errors()
    training, held_out = index.split('train'), index.split('val')
    if not training or not held_out or not set(index.classes) <= set(detector.classes):
        raise MMOrbitError(
            f'{source.root} needs training and validation images of {", ".join(detector.classes)} '
            'and no other class. Give the folder that the model was trained on.'
        )
    int8.quantize(detector, training, quick)
    before, after = (int8.average_precision(detector_of(one), held_out) for one in (exact, quick))
    good = 0 < after >= before - MAX_AP_LOST
    kept = 'int8' if good else 'float32'
    say(f'Validation AP is {before:.2f} in float32 and {after:.2f} in int8, so it is in {kept}.')
    return good
