"""All scenes' detections as JSON, CSV and GeoJSON."""

import csv
from collections.abc import Iterable, Sequence
from typing import Any

from mmorbit.inference.inputs import Outcome
from mmorbit.inference.writers.records import Record
from mmorbit.output_folder import OutputFolder

TABLES = JSON, CSV, GEOJSON, INPUTS = (
    'detections.json', 'detections.csv', 'detections.geojson', 'inputs.csv'
)  # fmt: skip
MEASURES = ('score', 'latitude', 'longitude', 'length', 'width')
COLUMNS = ('id', 'scene', 'acquired', 'class', *MEASURES, 'unit', 'axis', 'x', 'y')
FORMULA_STARTS = ('=', '+', '-', '@', '\t', '\r', '\n')


def write_tables(out: OutputFolder, records: Sequence[Record]) -> None:
    pairs = [(record, entry) for record in records for entry in record['detections']]
    keys = ('label', 'score', 'bbox', 'corners', 'segmentation')
    listed = [{'file': r['file'], **{key: e[key] for key in keys if key in e}} for r, e in pairs]
    out.write_json(out.path / JSON, listed)

    rows = [_row(number, *pair) for number, pair in enumerate(pairs, 1)]
    write_csv(out, CSV, COLUMNS, (row.values() for row in rows))

    features = [
        {'type': 'Feature', 'geometry': entry['geometry'], 'properties': row}
        for row, (_, entry) in zip(rows, pairs, strict=True)
        if 'geometry' in entry
    ]
    mapped = out.path / GEOJSON
    if mapped.exists() or any(record['georeferenced'] for record in records):
        out.write_json(mapped, {'type': 'FeatureCollection', 'features': features}, indent=None)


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


def _as_text(value: Any) -> Any:
    """A spreadsheet would run a name that starts like a formula."""
    return f"'{value}" if isinstance(value, str) and value.startswith(FORMULA_STARTS) else value
