"""All scenes' detections as JSON, CSV and GeoJSON."""

import csv
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from mmorbit.inference.outputs.records import Record
from mmorbit.storage import atomic_path, write_json

MEASURES = ('score', 'latitude', 'longitude', 'length', 'width')
COLUMNS = ('id', 'scene', 'acquired', 'class', *MEASURES, 'unit', 'axis', 'x', 'y')
FORMULA_STARTS = ('=', '+', '-', '@', '\t', '\r', '\n')


def write_tables(folder: Path, records: Sequence[Record]) -> None:
    pairs = [(record, entry) for record in records for entry in record['detections']]
    keys = ('label', 'score', 'bbox', 'segmentation')
    listed = [{'file': r['file'], **{key: e[key] for key in keys if key in e}} for r, e in pairs]
    write_json(folder / 'detections.json', listed)

    rows = [_row(number, *pair) for number, pair in enumerate(pairs, 1)]
    # Excel needs the byte-order mark to read UTF-8.
    with (
        atomic_path(folder / 'detections.csv') as scratch,
        scratch.open('w', encoding='utf-8-sig', errors='backslashreplace', newline='') as file,
    ):
        table = csv.DictWriter(file, COLUMNS)
        table.writeheader()
        table.writerows({key: _as_text(value) for key, value in row.items()} for row in rows)

    features = [
        {'type': 'Feature', 'geometry': entry['geometry'], 'properties': row}
        for row, (_, entry) in zip(rows, pairs, strict=True)
        if 'geometry' in entry
    ]
    mapped = folder / 'detections.geojson'
    if mapped.exists() or any(record['georeferenced'] for record in records):
        write_json(mapped, {'type': 'FeatureCollection', 'features': features}, indent=None)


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
