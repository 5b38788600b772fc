"""Polygons on the map, from GeoJSON, Shapefile or GeoPackage, over georeferenced rasters."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import shapely

from mmorbit.data.folder import Folder, LabelOptions
from mmorbit.data.formats.placing import Feature, place_features
from mmorbit.data.naming import folded, time_named
from mmorbit.io.vectors import read_vectors
from mmorbit.structures import UNNAMED_CLASS, Claim, class_name

CLASS_FIELDS = ('class', 'class_name', 'classname', 'label', 'category')
NOT_CLASSES = {'id', 'fid', 'objectid', 'shape_area', 'shape_leng', 'shape_length'}
IMAGE_FIELDS = ('scene', 'scene_id', 'image', 'image_id', 'image_name', 'filename', 'file_name')
TIME_FIELDS = ('acquired', 'date', 'datetime', 'acq_date')
AREA_NAME = re.compile(
    r'(?<![a-z])(aoi|roi|footprints?|extent|bounds|boundary|exclude|land(mask)?|coastlines?)(?![a-z])'
)
DETECTIONS, AREA = "a detector's results", 'an area'


def read(folder: Folder, files: list[Path], options: LabelOptions) -> Iterator[Claim]:
    features = {}
    for path in files:
        with folder.findings.reading(path):
            features[path] = list(_features(folder, path, options.class_field))
    classes = {feature.label: path for path in features for feature in features[path]}
    if UNNAMED_CLASS in classes and len(classes) > 1:
        message = 'has no classes, unlike the other files; give it some, or move it away'
        if not any(one.label != UNNAMED_CLASS for one in features[classes[UNNAMED_CLASS]]):
            folder.findings.error('bad label', classes[UNNAMED_CLASS], message)
    return place_features(folder, features)


def features_of(content: dict[str, Any]) -> list[dict[str, Any]]:
    return content.get('features', [content])


def is_area(path: Path) -> bool:
    return bool(AREA_NAME.search(folded(path.stem)))


def other_content(path: Path, content: dict[str, Any]) -> str | None:
    """What a GeoJSON file holds, if not labels."""
    told = [_lowered(feature.get('properties') or {}) for feature in features_of(content)]
    scores = [one.get('score', one.get('confidence')) for one in told]
    all_scored = told and all(isinstance(score, float) and score <= 1 for score in scores)
    is_ours = path.stem == 'detections' and (not told or any(scores))
    if is_ours or (all_scored and set(scores) != {1}):
        return DETECTIONS
    has_classes = any(one.keys() & set(CLASS_FIELDS) for one in told)
    return AREA if told and is_area(path) and not has_classes else None


def _features(folder: Folder, path: Path, field: str | None) -> Iterator[Feature]:
    vectors = read_vectors(path)
    for number, (shape, told) in enumerate(zip(vectors.shapes, vectors.properties, strict=True), 1):
        if shapely.get_dimensions(shape) < 2:
            message = f'feature {number} is a {shape.geom_type if shape else "blank"}, with no area'
            folder.findings.warn('empty box', path, f'{message}; left out')
            continue
        values = _lowered(told)
        images = (str(values[key]) for key in IMAGE_FIELDS if key in values)
        image = next(filter(None, (next(folder.matches(path, one), None) for one in images)), None)
        time = time_named(
            *(str(values[key]).replace('/', '-') for key in values.keys() & TIME_FIELDS)
        )
        yield Feature(path, number, _label(told, field), shape, image, time[:8])


def _label(properties: dict[str, Any], field: str | None) -> str:
    values = _lowered(properties)
    for key in [field.lower()] if field else CLASS_FIELDS:
        if key in values:
            return class_name(values[key])
    if field or {key.lower() for key in properties} - NOT_CLASSES:
        raise ValueError(
            f'a feature has no {field or "class"}; name the property that holds it with '
            f'--class-field (it has: {", ".join(values) or "none"})'
        )
    return UNNAMED_CLASS


def _lowered(properties: dict[str, Any]) -> dict[str, Any]:
    return {key.strip().lower(): value for key, value in properties.items() if value is not None}
