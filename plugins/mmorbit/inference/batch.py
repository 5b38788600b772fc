"""Many scenes into one folder, with what is done kept for a rerun."""

import hashlib
import json
import os
import shutil
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from itertools import groupby
from pathlib import Path

import numpy as np

from mmorbit import __version__
from mmorbit.errors import MMOrbitError
from mmorbit.imagery.raster import Window
from mmorbit.inference.detector import Detector
from mmorbit.inference.outputs.labels import label_files
from mmorbit.inference.outputs.pictures import Overview, review_sheet, save_jpeg
from mmorbit.inference.outputs.records import Record, record_of
from mmorbit.inference.outputs.tables import write_tables
from mmorbit.inference.sources import Source
from mmorbit.labels.folder import folded, walk
from mmorbit.storage import atomic_path, write_json
from mmorbit.threads import map_ahead

DONE, DATASET = '.done', 'dataset'
CHIP_BYTES = 1_000_000
LONGEST_STEM = 50  # characters, so that a name in any script stays within 255 bytes


class Batch:
    def __init__(self, detector: Detector, sources: Sequence[Source], folder: Path) -> None:
        self.detector, self.folder = detector, folder
        self.names = _unique_names(sources)
        self.records: dict[Source, Record] = {}
        (folder / DONE).mkdir(parents=True, exist_ok=True)
        settings = detector.settings
        files = (detector.path, detector.exported, settings.aoi, settings.exclude)
        used = [Path(path) for path in files if path]
        self.recipe = (__version__, settings, *map(_state, used))

    def predict(self, advance: Callable[[float], None]) -> Iterator[MMOrbitError | None]:
        """Each scene's error, if it has one. `advance` is given each window's share of its scene.

        Chips go side by side. A larger scene goes alone, since its windows do.
        """

        def attempt(source: Source) -> Record | MMOrbitError:
            try:
                return self._record(source, advance)
            except MMOrbitError as error:
                return error

        for are_chips, group in groupby(self.names, _is_chip):
            sources = list(group)
            outcomes = (map_ahead if are_chips else map)(attempt, sources)
            for outcome, source in zip(outcomes, sources, strict=True):
                if isinstance(outcome, MMOrbitError):
                    yield outcome
                else:
                    self.records[source] = outcome
                    yield None

    def _record(self, source: Source, advance: Callable[[float], None]) -> Record:
        name = self.names[source]
        key, saved = _digest((self.recipe, source, _state(source.path))), self._done(f'{name}.json')
        picture, review = (self.folder / kind / f'{name}.jpg' for kind in ('pictures', 'review'))
        if saved.get('key') == key and picture.exists():
            return saved
        (self.folder / DONE / f'{name}.json').unlink(missing_ok=True)
        with source.file() as file, self.detector.open(file, str(source.path)) as scene:
            overview = Overview(scene)

            def watch(window: Window, pixels: np.ndarray, count: int) -> None:
                overview.add(window, pixels)
                advance(1 / count)

            found = self.detector.detect(scene, watch)
            record = record_of(scene, found, source.acquired()) | {'key': key}
            sheet = review_sheet(scene, found, self.detector.classes) if found else None
        # Written once the scene is closed, or a full disk would be blamed on it.
        review.unlink(missing_ok=True)
        if sheet:
            save_jpeg(sheet, review)
        overview.write(picture, found, self.detector.classes)
        write_json(self.folder / DONE / f'{name}.json', record, indent=None)
        return record

    def write_tables(self) -> None:
        write_tables(self.folder, list(self.records.values()))

    def write_labels(self, label_format: str) -> list[Path]:
        """Returns the files that were left alone, because someone has changed them."""
        (self.folder / DATASET).mkdir(exist_ok=True)
        records = {self._place_image(source): record for source, record in self.records.items()}
        written, edited = self._done('.labels'), []
        for name, content in label_files(label_format, records, self.detector.classes).items():
            path = self.folder / DATASET / name
            if path.exists() and _digest(path.read_bytes()) != written.get(name):
                edited.append(path)
            else:
                write_json(path, content)
                written[name] = _digest(path.read_bytes())
        write_json(self.folder / DONE / '.labels', written)
        return edited

    def _place_image(self, source: Source) -> str:
        """Named by its path too, so that a corrected label never ends up on another image."""
        with source.file() as file:
            name = f'{_stem(source)}-{_tag(source)}{file.suffix}'
            path = self.folder / DATASET / name
            if source.zipped:
                with atomic_path(path) as scratch:
                    shutil.copyfile(file, scratch)
            elif not os.path.lexists(path):
                path.symlink_to(file.resolve())
        return name

    def _done(self, name: str) -> Record:
        path = self.folder / DONE / name
        return json.loads(path.read_bytes()) if path.exists() else {}


def _is_chip(source: Source) -> bool:
    holds_pixels = source.path.is_file() and source.path.suffix.lower() != '.vrt'
    return holds_pixels and source.path.stat().st_size < CHIP_BYTES


def _unique_names(sources: Sequence[Source]) -> dict[Source, str]:
    counts = Counter(folded(_stem(source)) for source in sources)
    return {
        source: _stem(source) + (f'-{_tag(source)}' if counts[folded(_stem(source))] > 1 else '')
        for source in sources
    }


def _stem(source: Source) -> str:
    stem = source.path.stem
    return stem if len(os.fsencode(stem)) <= 4 * LONGEST_STEM else stem[:LONGEST_STEM]


def _tag(source: Source) -> str:
    return _digest(source.path.resolve())[:8]


def _state(path: Path) -> list[tuple[Path, int, int]]:
    files = walk(path) if path.is_dir() else [path] * path.exists()
    return [(file.resolve(), file.stat().st_size, file.stat().st_mtime_ns) for file in files]


def _digest(value: object) -> str:
    return hashlib.sha256(ascii(value).encode()).hexdigest()
