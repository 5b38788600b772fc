"""All scenes' detections as JSON, CSV and GeoJSON, and a row for each scene."""

import csv
from collections import Counter
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

from mmorbit.inference.inputs import Outcome
from mmorbit.inference.writers.records import Record
from mmorbit.output_folder import OutputFolder

TABLES = JSON, CSV, GEOJSON, INPUTS, SCENES = (
    'detections.json', 'detections.csv', 'detections.geojson', 'inputs.csv', 'scenes.csv'
)  # fmt: skip
MEASURES = ('score', 'latitude', 'longitude', 'length', 'width')
COLUMNS = ('id', 'scene', 'acquired', 'class', *MEASURES, 'unit', 'axis', 'x', 'y')
CLIP_COLUMNS = ('frame', 'track')
UNDETECTED = 'undetected.csv'
IDENTITY = ('mmsi', 'name', 'type', 'ais_length')
SEA_COLUMNS = (
    'status', *IDENTITY, 'distance', 'confidence', 'zone', 'shore_distance', 'dates_seen',
    'structure',
)  # fmt: skip
STATUSES = ('broadcasting', 'silent', 'fixed', 'ghost', 'unknown')
UNDETECTED_COLUMNS = (
    'scene',
    *IDENTITY,
    'latitude',
    'longitude',
    'knots',
    'report_age',
    'searched',
)
FORMULA_STARTS = ('=', '+', '-', '@', '\t', '\r', '\n')


Row = dict[str, Any]


class Tables(NamedTuple):
    """The rows of detections.csv, scenes.csv and undetected.csv."""

    detections: list[Row]
    scenes: list[Row]
    undetected: list[Row]


def write_tables(out: OutputFolder, records: Sequence[Record], at_sea: bool) -> Tables:
    pairs = [(record, entry) for record in records for entry in record['detections']]
    keys = ('file', *CLIP_COLUMNS, 'label', 'score', 'bbox', 'corners', 'segmentation')
    listed = [{'file': r['file'], **{key: e[key] for key in keys if key in e}} for r, e in pairs]
    out.write_json(out.path / JSON, listed)

    more: tuple[str, ...] = SEA_COLUMNS if at_sea else ()
    more += CLIP_COLUMNS if any('frames' in record for record in records) else ()
    rows = [
        _row(number, record, entry) | {name: entry.get(name) for name in more}
        for number, (record, entry) in enumerate(pairs, 1)
    ]
    write_csv(out, CSV, COLUMNS + more, (row.values() for row in rows))

    scenes = [_scene_row(record, at_sea) for record in records]
    write_csv(out, SCENES, list(scenes[0]), (row.values() for row in scenes))

    undetected = [
        dict.fromkeys(UNDETECTED_COLUMNS) | ship | {'scene': record['file']}
        for record in records
        for ship in record.get('undetected', ())
    ]
    if any('undetected' in record for record in records):
        write_csv(out, UNDETECTED, UNDETECTED_COLUMNS, (row.values() for row in undetected))
    elif out.wrote(out.path / UNDETECTED):
        out.remove(out.path / UNDETECTED)

    features = [
        {'type': 'Feature', 'geometry': entry['geometry'], 'properties': row}
        for row, (_, entry) in zip(rows, pairs, strict=True)
        if 'geometry' in entry
    ]
    mapped = out.path / GEOJSON
    if mapped.exists() or any(record['georeferenced'] for record in records):
        out.write_json(mapped, {'type': 'FeatureCollection', 'features': features}, indent=None)
    return Tables(rows, scenes, undetected)


def write_inputs(out: OutputFolder, outcomes: Sequence[Outcome]) -> None:
    write_csv(out, INPUTS, Outcome._fields, (map(str, outcome) for outcome in outcomes))


def write_csv(out: OutputFolder, name: str, head: Sequence[str], rows: Iterable[Iterable]) -> None:
    # Excel needs the byte-order mark to read UTF-8.
    with (
        out.writing(out.path / name) as scratch,
        scratch.open('w', encoding='utf-8-sig', errors='backslashreplace', newline='') as file,
    ):
        csv.writer(file).writerows([head, *(map(_as_text, row) for row in rows)])


def _row(number: int, record: Record, entry: dict[str, Any]) -> dict[str, Any]:
    x, y, width, height = entry['bbox']
    values = (
        *(number, record['file'], record['acquired'], entry['label']),
        *(entry[name] for name in MEASURES),
        *('m' if record['georeferenced'] else 'px', entry['axis']),
        *(round(x + width / 2, 1), round(y + height / 2, 1)),
    )
    return dict(zip(COLUMNS, values, strict=True))


def _scene_row(record: Record, at_sea: bool) -> Row:
    row = {'scene': record['file'], 'acquired': record['acquired']}
    row |= {'searched_km2': record.get('searched_km2'), 'detections': len(record['detections'])}
    if at_sea:
        counts = Counter(entry['status'] for entry in record['detections'])
        row |= {status: counts[status] for status in STATUSES}
        row['undetected'] = len(record['undetected']) if 'undetected' in record else None
        row |= {name: record.get(name) for name in ('land_km2', 'dropped_on_land')}
    return row | {'footprint': record.get('footprint')}


def _as_text(value: Any) -> Any:
    """A spreadsheet would run a name that starts like a formula."""
    return f"'{value}" if isinstance(value, str) and value.startswith(FORMULA_STARTS) else value
