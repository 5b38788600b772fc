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
from mmorbit.inference.clips import follow, mask_name
from mmorbit.inference.inputs import PICTURES, REVIEW, UNLISTED, VIDEOS, Outcome
from mmorbit.inference.predictor import Predictor
from mmorbit.inference.sources import Source
from mmorbit.inference.writers.coverage import coverage_of
from mmorbit.inference.writers.evidence import add_evidence
from mmorbit.inference.writers.masks import mask_files, write_masks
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
    `masks` adds PNG masks, and `fps` is the rate of the overlay videos.
    """

    def __init__(
        self,
        detector: Predictor,
        model_files: Sequence[Path],
        sources: Sequence[Source],
        folder: Path,
        at_sea: bool = False,
        masks: bool = False,
        fps: float | None = None,
    ) -> None:
        self.at_sea, self.masks, self.fps = at_sea, masks, fps
        self.detector, self.names = detector, _unique_names(sources)
        self.out = OutputFolder(folder, sets_aside=(folder / UNLISTED).is_dir())
        self.records: dict[Source, Record] = {}
        areas = [file for one in (detector.aoi, detector.exclude) if one for file in one.files()]
        used = [*model_files, *areas]
        self.recipe = (__version__, detector.settings, at_sea, fps, list(map(fingerprint, used)))

        results = [folder / name for name in TABLES]
        results += [path for source in sources for path in self._results(source)]
        inputs = set(map(os.path.realpath, [*areas, *(source.path for source in sources)]))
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
        with _blaming(source):
            key = _digest((self.recipe, source, list(map(fingerprint, source.files()))))
        with suppress(FileNotFoundError, ValueError):
            saved = json.loads(done.read_bytes())
            if saved['key'] == key and all(map(self.out.wrote, self._results(source, saved))):
                return saved
        done.unlink(missing_ok=True)
        if source.is_clip:
            with _blaming(source):
                overlay = self._results(source)[0]
                record = follow(
                    self.detector, source, self.out, overlay, self.masks, self.fps, advance
                )
        else:
            record = self._searched(source, advance)
        done.parent.mkdir(exist_ok=True)
        write_json(done, record := record | {'key': key}, indent=None)
        return record

    def _results(self, source: Source, record: Record | None = None) -> list[Path]:
        """The files that it may give or, by its `record`, gave."""
        name = self.names[source]
        if source.is_clip:
            files = [self.out.path / VIDEOS / f'{name}.mp4']
            names = [mask_name(source, name, n) for n in range(record['frames'] if record else 0)]
        else:
            files, names = self.pictures(source), [name]
            files = files if not record or record['detections'] else files[:1]
        return files + [path for one in names * self.masks for path in mask_files(self.out, one)]

    def _searched(self, source: Source, advance: Callable[[float], None]) -> Record:
        picture, review = self.pictures(source)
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
            record = record_of(scene, found, scene.product.acquired)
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
        if self.masks:
            write_masks(self.out, self.names[source], scene, found, classes)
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
    holds_pixels = source.path.suffix.lower() not in ('.vrt', '.dim') and not source.is_clip
    return holds_pixels and os.path.isfile(source.path) and source.path.stat().st_size < CHIP_BYTES


def _unique_names(sources: Sequence[Source]) -> dict[Source, str]:
    counts = Counter(folded(source.stem) for source in sources)
    return {
        source: source.stem + (f'-{source.tag}' if counts[folded(source.stem)] > 1 else '')
        for source in sources
    }


def _digest(value: object) -> str:
    return hashlib.sha256(ascii(value).encode()).hexdigest()
