"""Many scenes into one folder, with what is done kept for a rerun."""

import hashlib
import json
import os
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from itertools import groupby
from pathlib import Path

import numpy as np

from mmorbit import __version__
from mmorbit.data.naming import folded
from mmorbit.errors import MMOrbitError
from mmorbit.inference.inputs import PICTURES, REVIEW, UNLISTED, Outcome
from mmorbit.inference.predictor import Predictor
from mmorbit.inference.sources import Source
from mmorbit.inference.writers.coverage import coverage_of
from mmorbit.inference.writers.evidence import add_evidence
from mmorbit.inference.writers.pictures import Overview, review_sheet
from mmorbit.inference.writers.records import Record, record_of
from mmorbit.inference.writers.tables import TABLES
from mmorbit.ops.drawing import jpeg_of
from mmorbit.output_folder import OWN, OutputFolder
from mmorbit.storage import fingerprint, write_json
from mmorbit.structures import Window
from mmorbit.threads import map_ahead

CHIP_BYTES = 1_000_000


class Batch:
    """It raises, with nothing written, if a result would take the place of someone's file.

    Records of scenes `at_sea` also keep what identifying and reviewing ships takes.
    """

    def __init__(
        self,
        detector: Predictor,
        model_files: Sequence[Path],
        sources: Sequence[Source],
        folder: Path,
        at_sea: bool = False,
    ) -> None:
        self.at_sea = at_sea
        self.detector, self.names = detector, _unique_names(sources)
        self.out = OutputFolder(folder, sets_aside=(folder / UNLISTED).is_dir())
        self.records: dict[Source, Record] = {}
        masks = [file for one in (detector.aoi, detector.exclude) if one for file in one.files()]
        used = [*model_files, *masks]
        self.recipe = (__version__, detector.settings, at_sea, list(map(fingerprint, used)))

        results = [folder / name for name in TABLES]
        results += [path for source in sources for path in self.pictures(source)]
        inputs = set(map(os.path.realpath, [*masks, *(source.path for source in sources)]))
        for path in results:
            if os.path.realpath(path) in inputs:
                raise MMOrbitError(f'A result would replace the input {path}. Change --out.')
        self.out.check(results)

    def predict(self, advance: Callable[[float], None]) -> Iterator[Outcome]:
        """`advance` is given each window's share of its scene.

        Chips go side by side. A larger scene goes alone, since its windows do.
        """

        def attempt(source: Source) -> Record | MMOrbitError:
            try:
                return self._record(source, advance)
            except MMOrbitError as error:
                return error

        for are_chips, group in groupby(self.names, _is_chip):
            sources = list(group)
            results = (map_ahead if are_chips else map)(attempt, sources)
            for result, source in zip(results, sources, strict=True):
                if isinstance(result, MMOrbitError):
                    yield Outcome(source.path, 'failed', str(result))
                else:
                    self.records[source] = result
                    count = f'{len(result["detections"])} detection(s)'
                    yield Outcome(source.path, 'read', f'{count}. {result["note"]}'.strip('. '))

    def _record(self, source: Source, advance: Callable[[float], None]) -> Record:
        done = self.out.path / OWN / 'scenes' / f'{self.names[source]}.json'
        picture, review = self.pictures(source)
        with _blaming(source):
            key = _digest((self.recipe, source, list(map(fingerprint, source.files()))))
        with suppress(FileNotFoundError, ValueError):
            saved = json.loads(done.read_bytes())
            drawn = [picture, review] if saved['detections'] else [picture]
            if saved['key'] == key and all(map(self.out.wrote, drawn)):
                return saved
        done.unlink(missing_ok=True)
        classes = self.detector.classes
        with (
            _blaming(source),
            self.detector.open(source.path, str(source.path)) as scene,
        ):
            overview = Overview(scene)

            def watch(window: Window, pixels: np.ndarray, count: int) -> None:
                overview.add(window, pixels)
                advance(1 / count)

            found = (search := self.detector.search(scene, watch)).found
            record = record_of(scene, found, scene.product.acquired) | {'key': key}
            record |= coverage_of(scene, search, overview.picture)
            if self.at_sea:
                add_evidence(record, scene, found)
            remarks = [f'{scene.name} {remark}' for remark in scene.remarks]
            record['note'] = ' '.join([*remarks, *self.detector.notes(scene)])
            marked = jpeg_of(overview.marked(found, classes))
            sheet = jpeg_of(review_sheet(scene, found, classes)) if found else None
        # Written once the scene is closed, or a full disk would be blamed on it.
        if sheet:
            self.out.write(review, sheet)
        else:
            self.out.remove(review)
        self.out.write(picture, marked)
        done.parent.mkdir(exist_ok=True)
        write_json(done, record, indent=None)
        return record

    def pictures(self, source: Source) -> list[Path]:
        return [self.out.path / kind / f'{self.names[source]}.jpg' for kind in (PICTURES, REVIEW)]


@contextmanager
def _blaming(source: Source) -> Iterator[None]:
    try:
        yield
    except MMOrbitError:
        raise
    except Exception as error:  # GDAL, GEOS and numpy each fail on an odd file in their own way
        raise MMOrbitError(f'{source.path} failed ({type(error).__name__}: {error}).') from error


def _is_chip(source: Source) -> bool:
    holds_pixels = source.path.suffix.lower() not in ('.vrt', '.dim')
    return holds_pixels and os.path.isfile(source.path) and source.path.stat().st_size < CHIP_BYTES


def _unique_names(sources: Sequence[Source]) -> dict[Source, str]:
    counts = Counter(folded(source.stem) for source in sources)
    return {
        source: source.stem + (f'-{source.tag}' if counts[folded(source.stem)] > 1 else '')
        for source in sources
    }


def _digest(value: object) -> str:
    return hashlib.sha256(ascii(value).encode()).hexdigest()
