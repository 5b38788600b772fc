"""Detections, scenes and undetected ships as the layers of a GeoPackage or of a KML file."""

from collections.abc import Sequence
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import shapely

from mmorbit.inference.writers.records import Record, geojson_of
from mmorbit.inference.writers.tables import COLUMNS, Row, Tables
from mmorbit.maritime.text_files import printable
from mmorbit.output_folder import OutputFolder

DRIVERS = {'gpkg': 'GPKG', 'kml': 'LIBKML'}
RESERVED = {('.kml', 'id'): 'detection'}  # GDAL takes that name for the placemark's own
# Google Earth shows a value as HTML, and libkml lets `]]>` end its CDATA.
NO_MARKUP = {ord('<'): '\u2039', ord('>'): '\u203a'}
TEXTS = (
    'scene',
    'acquired',
    'class',
    'unit',
    'status',
    'mmsi',
    'name',
    'type',
    'zone',
    'structure',
)


def write_layers(out: OutputFolder, path: Path, records: Sequence[Record], tables: Tables) -> None:
    """Scenes that are not on the map are left out."""
    import pyogrio.raw  # slow to load

    outlines = [entry.get('geometry') for record in records for entry in record['detections']]
    footprints = [
        (wkt := row['footprint']) and geojson_of(shapely.from_wkt(wkt)) for row in tables.scenes
    ]
    points = [
        {'type': 'Point', 'coordinates': (row['longitude'], row['latitude'])}
        for row in tables.undetected
    ]
    layers = zip(Tables._fields, tables, (outlines, footprints, points), strict=True)
    # GDAL goes by the suffix, and pyogrio would cut a path at some characters.
    with TemporaryDirectory() as folder, out.writing(path) as scratch:
        file = Path(folder, path.name)
        for layer, rows, shapes in layers:
            if rows or layer == 'detections':
                names = [name for name in (rows[0] if rows else COLUMNS) if name != 'footprint']
                rows = [row for row, shape in zip(rows, shapes, strict=True) if shape]
                pyogrio.raw.write(
                    file,
                    shapely.to_wkb([shapely.geometry.shape(one) for one in shapes if one]),
                    [_column(rows, name, path.suffix) for name in names],
                    [RESERVED.get((path.suffix, name), name) for name in names],
                    [np.array([row[name] is None for row in rows], bool) for name in names],
                    layer=layer,
                    driver=DRIVERS[path.suffix[1:]],
                    geometry_type='Point' if layer == 'undetected' else 'MultiPolygon',
                    promote_to_multi=layer != 'undetected',
                    crs='EPSG:4326',
                    append=file.exists(),
                )
        file.move(scratch)


def _column(rows: list[Row], name: str, suffix: str) -> np.ndarray:
    values: list[Any] = [row[name] for row in rows]
    if name in TEXTS:
        replaced = NO_MARKUP if suffix == '.kml' else {}
        return np.array([one and printable(one).translate(replaced) for one in values], object)
    kinds = set(map(type, values))
    kind = bool if bool in kinds else np.int32 if int in kinds and float not in kinds else float
    return np.array([one or 0 for one in values], kind)
