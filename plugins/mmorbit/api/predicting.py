import warnings
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING, Any

from mmorbit.api.arguments import AnyPath, Folders, Say, paths_of
from mmorbit.errors import MMOrbitError

if TYPE_CHECKING:
    from mmorbit.inference.inputs import Outcome

LABEL_FORMATS, GIS_FORMATS = ('coco', 'labelme', 'dota', 'yolo'), ('gpkg', 'kml')
REVIEW_PAGE = 'review.html'


@dataclass(frozen=True)
class PredictResult:
    """The rows of the CSV files so named in `folder`, and the edited labels that were `kept`."""

    folder: Path
    inputs: list[Outcome] = field(repr=False)
    detections: list[dict[str, Any]] = field(default_factory=list, repr=False)
    scenes: list[dict[str, Any]] = field(default_factory=list, repr=False)
    undetected: list[dict[str, Any]] = field(default_factory=list, repr=False)
    kept: Sequence[Path] = ()

    @property
    def silent(self) -> list[dict[str, Any]]:
        return [row for row in self.detections if row.get('status') == 'silent']


def predict(
    model: AnyPath,
    inputs: Folders,
    *,
    out: AnyPath = 'predictions',
    format: str | Sequence[str] | None = None,
    ais: Folders | None = None,
    time: str | datetime | None = None,
    structures: AnyPath | None = None,
    sequence: bool = False,
    fps: float | None = None,
    masks: bool = False,
    warn: Say = warnings.warn,
    advance: Callable[[float], None] = lambda share: None,
    **settings: Any,
) -> PredictResult:
    """Search scenes, and write the results. `settings` are those of a `Detector`.

    A scene that fails does not stop the others: it is told to `warn`, and listed in `inputs`.
    `advance` is given each window's share of the whole work.
    """
    from mmorbit.detector import Detector
    from mmorbit.inference.batch import Batch
    from mmorbit.inference.inputs import as_sequences, find_sources
    from mmorbit.inference.writers.gis import write_layers
    from mmorbit.inference.writers.labels import write_labels
    from mmorbit.inference.writers.masks import write_class_list
    from mmorbit.inference.writers.review import review_page
    from mmorbit.inference.writers.tables import UNDETECTED, write_inputs, write_tables
    from mmorbit.maritime.identifying import Identifier
    from mmorbit.model_file.portable import gives_masks

    formats, folder = _formats(format), Path(out)
    identifier = Identifier(paths_of(ais), time, Path(structures) if structures else None)
    detector = Detector(model, **settings)
    sources, unread = find_sources(paths_of(inputs), detector.band)
    if not sources:
        raise MMOrbitError(
            next((one.detail for one in unread if one.outcome == 'failed'), 'Give an input.')
        )
    sources = as_sequences(sources) if sequence else sources
    clips = [source.path for source in sources if source.is_clip]
    if clips and (formats or ais or structures):
        raise MMOrbitError(f'{clips[0]} is a clip, which takes no --format, --ais or --structures.')
    if fps is not None and not 0.01 <= fps <= 1000:
        raise MMOrbitError(f'--fps is {fps}. Give 0.01 to 1000.')
    if masks and not gives_masks(detector.description.network):
        raise MMOrbitError(f'{model} gives boxes only. Leave out --masks.')
    at_sea = bool(detector.finds_ships or ais or structures) and not clips
    model_files = [detector.path, detector.exported or detector.path]
    batch = Batch(detector, model_files, sources, folder, at_sea, masks, fps)
    layers = [folder / f'detections.{kind}' for kind in GIS_FORMATS]
    # An earlier run's layers are brought up to date, so that no stale one lies beside the tables.
    layers = [path for path in layers if path.suffix[1:] in formats or batch.out.wrote(path)]
    batch.out.check([*layers, *[folder / REVIEW_PAGE] * at_sea, *[folder / UNDETECTED] * bool(ais)])
    with batch.out.locked('prediction'):
        detector.load()
        outcomes = []
        for outcome in chain(batch.predict(lambda share: advance(share / len(sources))), unread):
            outcomes.append(outcome)
            if outcome.outcome == 'failed':
                warn(outcome.detail)
        write_inputs(batch.out, outcomes)
        if not (records := list(batch.records.values())):
            return PredictResult(folder, outcomes)  # a mistyped input leaves the last results
        notes = [record['note'] for record in records if record['note']]
        notes += identifier(records) if at_sea else []
        tables = write_tables(batch.out, records, at_sea)
        for path in layers:
            write_layers(batch.out, path, records, tables)
        if at_sea:
            pictures = [batch.pictures(source)[0] for source in batch.records]
            page = review_page(batch.records, pictures, tables.detections, notes)
            batch.out.write(folder / REVIEW_PAGE, page)
        elif batch.out.wrote(folder / REVIEW_PAGE):
            batch.out.remove(folder / REVIEW_PAGE)
        if masks:
            write_class_list(batch.out, detector.classes)
        kept = []
        for kind in set(formats) & set(LABEL_FORMATS):
            kept += write_labels(batch.out, kind, batch.records, detector.classes)
    if set(formats) & set(GIS_FORMATS) and not any(one['georeferenced'] for one in records):
        notes.append('No scene is georeferenced, so the map layers are empty.')
    for note in notes:
        warn(note)
    return PredictResult(folder, outcomes, *tables, kept)


def _formats(given: str | Sequence[str] | None) -> list[str]:
    formats = [given] if isinstance(given, str) else list(given or ())
    if odd := set(formats) - set(known := LABEL_FORMATS + GIS_FORMATS):
        raise MMOrbitError(f'--format is {min(odd)}. Give one of: {", ".join(known)}.')
    if len(set(formats) & set(LABEL_FORMATS)) > 1:
        raise MMOrbitError('--format names two kinds of labels, and dataset/ holds one. Choose.')
    return formats
