"""A scene's results as plain data, from which the tables are written."""

from typing import Any

import shapely
from shapely.affinity import translate

from mmorbit.data.coco import result_of
from mmorbit.errors import MMOrbitError
from mmorbit.inference.detections import Detection
from mmorbit.inference.scene import Scene
from mmorbit.ops.outlines import rings_of_shape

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


def _entry(found: Detection, scene: Scene) -> dict[str, Any]:
    shape = (scene.height, scene.width)
    entry = result_of(found.box, found.score, shape, found.placed_mask, found.corners)
    entry['label'] = found.label
    entry |= {'track': found.track} if found.track else {}
    if found.zone:
        entry |= {'zone': found.zone, 'shore_distance': found.shore_distance}
    for name, digits in DIGITS.items():
        entry[name] = (value := getattr(found, name)) and round(value, digits)
    if found.footprint is not None:
        entry['geometry'] = geojson_of(found.footprint)
    if found.mask is not None and not found.track:  # with few enough corners for a person to drag
        entry['outline'] = [ring.tolist() for ring in rings_of_shape(found.shape.simplify(0.75))]
    return entry


def geojson_of(footprint: shapely.Geometry) -> dict[str, Any]:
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
