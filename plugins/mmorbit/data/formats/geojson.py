"""GeoJSON polygons over georeferenced rasters."""

from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import shapely
from shapely.geometry import shape

from mmorbit.data.files import read_json
from mmorbit.data.folder import Folder, LabelOptions
from mmorbit.errors import MMOrbitError
from mmorbit.io.georeference import WGS84
from mmorbit.io.readers import open_product
from mmorbit.ops.outlines import rings_of_shape
from mmorbit.structures import UNNAMED_CLASS, Claim, Target

CLASS_FIELDS = ('class', 'class_name', 'classname', 'label', 'category')
NOT_CLASSES = {'id', 'fid', 'objectid'}


def read(folder: Folder, files: list[Path], options: LabelOptions) -> Iterator[Claim]:
    """A file named after a raster labels that one; any other labels the rasters that have none."""
    own = {path: folder.matches(path, path.stem) for path in files}
    unpaired = sorted(set(folder.images).difference(*own.values()))
    targets = defaultdict(list)
    sources: dict[Path, Path] = {}
    for path in files:
        with folder.findings.reading(path):
            content = read_json(path)
            crs = crs_of(content)
            features = dict(_features(folder, path, content, options.class_field))
            unplaced = set(features)
            for image in own[path] or unpaired:
                sources.setdefault(image, path)
                for number, target in _placed(features, crs, image):
                    targets[image].append(target)
                    unplaced.discard(number)
            for number in sorted(unplaced):
                message = f'feature {number} lies on no image; left out'
                folder.findings.warn('box outside image', path, message)
    return (Claim(source, image, targets[image]) for image, source in sources.items())


def crs_of(content: dict[str, Any]) -> str:
    crs = ((content.get('crs') or {}).get('properties') or {}).get('name', WGS84)
    if not crs.upper().startswith(('EPSG:', 'URN:OGC:', 'OGC:')):  # GDAL would fetch a URL
        raise ValueError(f'its crs {crs!r} is not an EPSG or OGC code')
    return crs


def _features(
    folder: Folder, path: Path, content: dict[str, Any], field: str | None
) -> Iterator[tuple[int, tuple[str, shapely.Geometry]]]:
    for number, feature in enumerate(content.get('features', [content]), 1):
        geometry = feature['geometry'] or {'type': 'nothing'}
        if geometry['type'] in ('Polygon', 'MultiPolygon'):
            yield number, (_label(feature.get('properties') or {}, field), shape(geometry))
        else:
            message = f'feature {number} is a {geometry["type"]}, with no area; left out'
            folder.findings.warn('empty box', path, message)


def _label(properties: dict[str, Any], field: str | None) -> str:
    values = {key.lower(): value for key, value in properties.items() if value is not None}
    for key in [field.lower()] if field else CLASS_FIELDS:
        if key in values:
            return str(values[key])
    if field or properties.keys() - {key for key in properties if key.lower() in NOT_CLASSES}:
        raise ValueError(
            f'a feature has no {field or "class"}; name the property that holds it with '
            f'--class-field (it has: {", ".join(values) or "none"})'
        )
    return UNNAMED_CLASS


def _placed(
    features: dict[int, tuple[str, shapely.Geometry]], crs: str, image: Path
) -> Iterator[tuple[int, Target]]:
    if not features:
        return
    labels, shapes = zip(*features.values(), strict=True)
    with open_product(image) as product:
        if not (place := product.georeference):
            raise MMOrbitError(f'{image} is not georeferenced, so GeoJSON cannot be placed on it.')
        in_pixels = shapely.transform(shapes, lambda points: place.to_pixels(points, crs))
    frame = shapely.box(0, 0, *place.size)
    for number, label, outline in zip(features, labels, in_pixels, strict=True):
        if frame.intersects(outline.envelope) and (rings := rings_of_shape(outline)):
            yield number, Target.outlined(label, rings)
