"""A scene's results as plain data, from which the tables are written."""

from typing import Any

import numpy as np
import shapely
from pycocotools import mask as coco_mask
from shapely.affinity import translate

from mmorbit.errors import MMOrbitError
from mmorbit.inference.detections import Detection
from mmorbit.inference.scene import Scene
from mmorbit.ops.outlines import rings_of_shape
from mmorbit.ops.rle import placed_in

Record = dict[str, Any]
DIGITS = {'latitude': 7, 'longitude': 7, 'length': 1, 'width': 1, 'axis': 1}
WORLD = shapely.box(-180, -90, 180, 90)


def record_of(scene: Scene, found: list[Detection], acquired: str | None) -> Record:
    if found and found[0].mask is not None and scene.width * scene.height >= 2**32:
        raise MMOrbitError(f"{scene.name} has too many pixels for COCO's masks. Cut it up.")
    return {
        'file': scene.name,
        'width': scene.width,
        'height': scene.height,
        'acquired': acquired,
        'georeferenced': bool(scene.georeference),
        'detections': [_entry(one, scene) for one in found],
    }


def coco_fields(found: Detection, height: int, width: int) -> dict[str, Any]:
    """`score`, `bbox`, and for a mask in an image of this size, `segmentation`."""
    x1, y1, x2, y2 = (round(float(value), 2) for value in found.box)
    fields = {
        'score': round(found.score, 4),
        'bbox': [x1, y1, round(x2 - x1, 2), round(y2 - y1, 2)],
    }
    if found.mask is None:
        return fields
    runs = coco_mask.encode(np.asfortranarray(found.mask, np.uint8))
    runs = placed_in(runs, found.mask_corner, (height, width))
    return fields | {'segmentation': {'size': runs['size'], 'counts': runs['counts'].decode()}}


def _entry(found: Detection, scene: Scene) -> dict[str, Any]:
    entry = {'label': found.label, **coco_fields(found, scene.height, scene.width)}
    for name, digits in DIGITS.items():
        entry[name] = (value := getattr(found, name)) and round(value, digits)
    if found.footprint is not None:
        entry['geometry'] = _geojson(found.footprint)
    if found.mask is not None:  # with few enough corners for a person to drag
        entry['outline'] = [ring.tolist() for ring in rings_of_shape(found.shape.simplify(0.75))]
    return entry


def _geojson(footprint: shapely.Geometry) -> dict[str, Any]:
    """As RFC 7946 asks: cut at the antimeridian, with outer rings running anticlockwise."""
    pieces = [shapely.make_valid(footprint)]
    if not WORLD.covers(pieces[0]):
        pieces = [translate(pieces[0], turn) & WORLD for turn in (-360, 0, 360)]
    parts = [
        shapely.geometry.polygon.orient(part)
        for part in shapely.get_parts(shapely.get_parts(pieces))
        if part.area
    ]
    return shapely.geometry.mapping(parts[0] if len(parts) == 1 else shapely.MultiPolygon(parts))
