"""`review.html`: one file in which to accept or reject each detection."""

import hashlib
from base64 import b64encode
from collections.abc import Mapping, Sequence
from itertools import islice
from pathlib import Path
from urllib.parse import quote

from jinja2 import Environment, PackageLoader

from mmorbit.inference.sources import Source
from mmorbit.inference.writers.records import Record
from mmorbit.inference.writers.tables import Row

MAX_PICTURE_BYTES = 60_000_000  # further scenes are shown from the folder beside the page
JPEG = 'data:image/jpeg;base64,'


def review_page(
    records: Mapping[Source, Record],
    pictures: Sequence[Path],
    rows: Sequence[Row],
    notes: Sequence[str],
) -> bytes:
    scenes: list[Row] = []
    detections, size, remaining = [], 0, iter(rows)
    for (source, record), picture in zip(records.items(), pictures, strict=True):
        if not (entries := record['detections']):
            continue
        for entry, row in zip(entries, islice(remaining, len(entries)), strict=True):
            drawn = {key: entry.get(key) for key in ('bbox', 'corners', 'window')}
            detections.append(
                row | drawn | {'crop': JPEG + entry['crop'], 'sceneNumber': len(scenes)}
            )
        size += picture.stat().st_size
        shown = quote(f'{picture.parent.name}/{picture.name}', errors='surrogateescape')
        if size <= MAX_PICTURE_BYTES:
            shown = JPEG + b64encode(picture.read_bytes()).decode()
        scenes.append(
            {'path': str(source.path.absolute()), 'band': source.band, 'picture': shown}
            | {key: record[key] for key in ('width', 'height')}
        )
    key = hashlib.sha256(ascii([record['key'] for record in records.values()]).encode()).hexdigest()
    templates = Environment(loader=PackageLoader(__name__, '.'), autoescape=True)
    data = {'key': key, 'scenes': scenes, 'detections': detections}
    page = templates.get_template('page.html').render(data=data, notes=notes)
    return page.encode(errors='backslashreplace')
