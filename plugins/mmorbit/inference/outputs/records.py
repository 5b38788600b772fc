"""A scene's results as plain data, from which the tables are written."""

from typing import Any

import numpy as np
import shapely
from pycocotools import mask as coco_mask
from shapely.affinity import translate

from mmorbit.errors import MMOrbitError
from mmorbit.imagery.outlines import rings_of_shape
from mmorbit.inference.detections import Detection
from mmorbit.inference.scene import Scene
from mmorbit.labels.runs import placed_in

Record = dict[str, Any]


def record_of(scene: Scene, found: list[Detection], acquired: str | None) -> Record:
    return {
        'file': scene.name,
        'width': scene.width,
        'height': scene.height,
        'acquired': acquired,
        'georeferenced': bool(scene.georeference),
        'detections': [_entry(one, scene) for one in found],
    }


def _entry(found: Detection, scene: Scene) -> dict[str, Any]:
    x1, y1, x2, y2 = np.round(found.box, 2)
    entry: dict[str, Any] = {
        'label': found.label,
        'score': round(found.score, 4),
        'bbox': np.round([x1, y1, x2 - x1, y2 - y1], 2).tolist(),
    }
    for name, digits in dict(latitude=7, longitude=7, length=1, width=1, axis=1).items():
        entry[name] = (value := getattr(found, name)) and round(value, digits)
    if found.footprint is not None:
        entry['geometry'] = _geojson(found.footprint)
    if found.mask is not None:
        if scene.width * scene.height >= 2**32:
            raise MMOrbitError(f"{scene.name} has too many pixels for COCO's masks. Cut it up.")
        runs = coco_mask.encode(np.asfortranarray(found.mask, np.uint8))
        runs = placed_in(runs, found.mask_corner, (scene.height, scene.width))
        entry['segmentation'] = {'size': runs['size'], 'counts': runs['counts'].decode()}
        # Few enough corners for a person to drag.
        entry['outline'] = [ring.tolist() for ring in rings_of_shape(found.shape.simplify(0.75))]
    return entry


def _geojson(footprint: shapely.Geometry) -> dict[str, Any]:
    """As RFC 7946 asks: cut at the antimeridian, with outer rings running anticlockwise."""
    parts = []
    for turn in (-360, 0, 360):
        inside = shapely.make_valid(translate(footprint, turn)) & shapely.box(-180, -90, 180, 90)
        parts += [shapely.geometry.polygon.orient(p) for p in shapely.get_parts(inside) if p.area]
    return shapely.geometry.mapping(parts[0] if len(parts) == 1 else shapely.MultiPolygon(parts))
