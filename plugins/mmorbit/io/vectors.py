"""GeoJSON, Shapefile, GeoPackage and KML files as shapes in longitude and latitude."""

import json
import re
import zipfile
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import shapely
from defusedxml import ElementTree
from shapely.affinity import translate
from shapely.errors import ShapelyError

from mmorbit.errors import MMOrbitError
from mmorbit.io.georeference import WGS84, Georeference

GDAL_SUFFIXES = ('.shp', '.gpkg', '.kml')
SHAPEFILE_PARTS = ('.shp', '.shx', '.dbf', '.prj', '.cpg')
# GDAL goes by content, and would follow a VRT under one of these names onto the network.
SIGNATURES = {'.shp': b"\0\0'\n", '.gpkg': b'SQLite format 3\0'}
STRAIGHT_METRES, STRAIGHT_DEGREES = 1000, 0.01  # a longer edge bends in another projection
TURNS = (0, -360, 360)

Properties = list[dict[str, Any]]
Layer = tuple[np.ndarray, Any, Properties]


@dataclass(frozen=True)
class Vectors:
    """A shape (or None) and the properties of each feature. No shape is torn at 180 degrees."""

    shapes: np.ndarray
    properties: Properties

    @cached_property
    def _tree(self) -> shapely.STRtree:
        return shapely.STRtree(self.shapes)

    def near(self, view: shapely.Geometry) -> tuple[np.ndarray, np.ndarray]:
        """The numbers and shapes of those whose bounds meet `view`'s, at its longitudes."""
        turns, numbers = self._tree.query([translate(view, -turn) for turn in TURNS])
        order = np.argsort(numbers, kind='stable')
        turns, numbers = np.take(TURNS, turns[order]), numbers[order]
        shapes = self.shapes[numbers]
        for index in np.flatnonzero(turns):
            shapes[index] = translate(shapes[index], turns[index])
        return numbers, shapes

    def on(self, place: Georeference) -> tuple[np.ndarray, np.ndarray]:
        """The numbers of those whose bounds meet an image, and their shapes in its pixels."""
        frame = shapely.box(0, 0, *place.size)
        numbers, shapes = self.near(frame_of(place))
        shapes = shapely.transform(shapes, place.to_pixels) if len(shapes) else shapes
        meeting = shapely.intersects(frame, shapely.envelope(shapes))
        return numbers[meeting], shapes[meeting]


def frame_of(place: Georeference) -> shapely.Polygon:
    """An image's outline in longitudes and latitudes."""
    frame = shapely.box(0, 0, *place.size)
    return shapely.transform(frame.segmentize(frame.length / 64), place.to_world)


def read_vectors(path: Path, properties: bool = True) -> Vectors:
    """Leaving out the `properties` is quicker."""
    try:
        layers = list(_layers(path, properties))
        shapes = [_in_degrees(shapes, crs) for shapes, crs, _ in layers]
    except (
        OSError, ValueError, LookupError, TypeError, AttributeError, RuntimeError, SyntaxError,
        ShapelyError, zipfile.BadZipFile,
    ) as error:  # fmt: skip
        cause = f'it has no {error}' if isinstance(error, KeyError) else str(error).rstrip('.')
        raise MMOrbitError(f'Cannot read {path}: {cause}.') from error
    told = [one for layer in layers for one in layer[2]]
    return Vectors(np.concatenate([np.empty(0, object), *shapes]), told)


def vector_files(path: Path) -> list[Path]:
    """All that `read_vectors` reads."""
    if path.suffix.lower() != '.shp':
        return [path]
    parts = (path.with_suffix(case(end)) for end in SHAPEFILE_PARTS for case in (str, str.upper))
    return [part for part in parts if part.is_file()]


def _layers(path: Path, properties: bool) -> Iterator[Layer]:
    suffix = path.suffix.lower()
    if suffix in ('.zip', '.kmz'):
        with zipfile.ZipFile(path) as archive:
            members = [zipfile.Path(archive, name) for name in archive.namelist()]
            members = [one for one in members if not one.name.startswith('.')]
            mains = [one for one in members if one.suffix.lower() in GDAL_SUFFIXES]
            if len(mains) != 1:
                raise ValueError(f'it holds {len(mains)} vector files. Unpack it, and give one')
            parts = [one for one in members if one.stem == mains[0].stem]
            yield from _copied_layers(parts, mains[0].suffix, properties)
    elif suffix not in GDAL_SUFFIXES:
        # GDAL's reader takes an unknown crs for degrees, and a broken geometry for none.
        yield _geojson(path)
    elif {'!', ';'} & set(str(path.absolute())):  # pyogrio would cut the path there
        yield from _copied_layers(vector_files(path), suffix, properties)
    else:
        yield from _gdal_layers(path, properties)


def _copied_layers(parts: list[Any], suffix: str, properties: bool) -> Iterator[Layer]:
    with TemporaryDirectory() as folder:
        for part in parts:
            Path(folder, f'copy{part.suffix.lower()}').write_bytes(part.read_bytes())
        yield from _gdal_layers(Path(folder, f'copy{suffix.lower()}'), properties)


def _gdal_layers(path: Path, properties: bool) -> Iterator[Layer]:
    import pyogrio.raw  # slow to load

    suffix = path.suffix.lower()
    source: Path | bytes = path.absolute()
    if suffix == '.kml':
        root = ElementTree.parse(path).getroot()
        known, text = root.tag.rpartition('}')[2] == 'kml', ElementTree.tostring(root, 'utf-8')
        source = re.sub(rb'(?<=[</])ns0:|(?<=xmlns):ns0', b'', text)  # GDAL knows no prefixes
    else:
        with path.open('rb') as file:
            known = file.read(16).startswith(SIGNATURES[suffix])
    if not known:
        raise ValueError(f'its content is not that of a {suffix} file')
    layers = {name: kind for name, kind in pyogrio.list_layers(source) if kind}
    if suffix == '.gpkg' and len(layers) > 1:
        areas = [name for name, kind in layers.items() if not re.search('Point|Line', kind)]
        if len(areas) > 1:
            raise ValueError(
                f'it has the layers {", ".join(areas)}. Save the one to use as a file of its own'
            )
        layers = dict.fromkeys(areas)
    # KML's folders are its layers, and may share a name.
    for layer in range(len(pyogrio.list_layers(source))) if suffix == '.kml' else layers:
        meta, _, shapes, columns = pyogrio.raw.read(
            source, layer, columns=None if properties else [], force_2d=True
        )
        if not meta['crs']:
            raise ValueError('it names no CRS. Assign one; a Shapefile keeps it in its .prj')
        fields = dict(zip(meta['fields'], (column.tolist() for column in columns), strict=True))
        told = [
            {key: values[row] for key, values in fields.items() if values[row] == values[row]}
            for row in range(len(shapes))  # GDAL gives NaN for a number that is not set
        ]
        yield shapely.from_wkb(shapes, on_invalid='fix'), meta['crs'], told


def _geojson(path: Path) -> Layer:
    try:
        content = json.loads(path.read_bytes())
    except ValueError as error:
        raise ValueError(
            f'it is no JSON ({error}). Give GeoJSON, {", ".join(GDAL_SUFFIXES)}'
        ) from error
    if not isinstance(content, dict):
        raise ValueError('it is no GeoJSON object')
    features = content.get('features', [content])
    shapes = np.empty(len(features), object)
    for number, feature in enumerate(features):
        geometry = feature.get('geometry', None if feature.get('type') == 'Feature' else feature)
        try:
            with np.errstate(invalid='ignore'):
                shapes[number] = shapely.geometry.shape(geometry) if geometry else None
        except (ValueError, TypeError, ShapelyError) as error:
            cause = 'a coordinate is NaN' if 'NaN' in json.dumps(geometry) else error
            raise ValueError(f'feature {number + 1} has no sound geometry ({cause})') from error
    told = [feature.get('properties') or {} for feature in features]
    return shapely.force_2d(shapes), _geojson_crs(content.get('crs')), told


def _geojson_crs(member: Any) -> Any:
    """It is never handed to GDAL as it stands, which would fetch an address or open a file."""
    from rasterio import CRS

    told = member.get('properties', member) if isinstance(member, dict) else {'name': member}
    name = str(told.get('name') or told.get('href') or f'EPSG:{told.get("code", "")}').strip()
    if not member or name.upper().endswith('CRS84'):
        return WGS84
    if name.endswith(']'):
        return CRS.from_wkt(name)
    if name.startswith('+proj='):
        return CRS.from_proj4(name)
    if code := re.search(r'\b(EPSG|ESRI)\b.*?(\d+)\D*$', name.upper()):
        return CRS.from_authority(*code.groups())
    raise ValueError(f'its crs {name!r} is no EPSG code. Save it as WGS 84')


def _in_degrees(shapes: np.ndarray, stated: Any) -> np.ndarray:
    from rasterio import CRS

    crs, (points, owners) = (
        CRS.from_user_input(stated),
        shapely.get_coordinates(shapes, False, True),
    )
    if len(broken := owners[~np.isfinite(points).all(axis=1)]):
        raise ValueError(f'feature {broken[0] + 1} has NaN or infinity for a coordinate')
    if crs.is_geographic:
        if (abs(points) > (360.001, 90.001)).any():
            raise ValueError(
                'it is not in degrees of longitude and then latitude, and names no other crs. '
                'Save it as WGS 84'
            )
        shapes = untorn(shapes)
        if crs.to_string() in (WGS84, 'OGC:CRS84'):
            return shapes
    elif not crs.is_projected:
        raise ValueError('its CRS has no place on the Earth. Assign another')
    step = STRAIGHT_DEGREES if crs.is_geographic else STRAIGHT_METRES / crs.linear_units_factor[1]
    if abs(points).max(initial=0) > 1e5 * step:
        raise ValueError('it has coordinates outside its CRS')
    return untorn(reprojected(divided(shapes, step), crs, WGS84))


def divided(shapes: np.ndarray, step: float) -> np.ndarray:
    """Polygons get no edge longer than `step`. Given them whole, GEOS would check and mend them."""
    kinds, shapes = shapely.get_type_id(shapes), shapes.copy()
    single = kinds == shapely.GeometryType.POLYGON
    long = shapely.length(shapes) > 2 * step
    if (chosen := long & (single | (kinds == shapely.GeometryType.MULTIPOLYGON))).any():
        parts, owners = shapely.get_parts(shapes[chosen], return_index=True)
        kept = ~shapely.is_empty(parts)
        parts, owners = parts[kept], owners[kept]
        rings, polygons = shapely.get_rings(parts, return_index=True)
        parts = shapely.polygons(shapely.segmentize(rings, step), indices=polygons)
        shapes[chosen] = shapely.multipolygons(parts, indices=owners)
        shapes[chosen & single] = shapely.get_geometry(shapes[chosen & single], 0)
    for number in np.flatnonzero(long & (kinds == shapely.GeometryType.GEOMETRYCOLLECTION)):
        shapes[number] = shapely.geometrycollections(
            divided(shapely.get_parts(shapes[number]), step)
        )
    return shapes


def reprojected(shapes: Any, source: Any, target: Any) -> Any:
    from rasterio._err import CPLE_BaseError
    from rasterio.warp import transform

    def move(points: np.ndarray) -> np.ndarray:
        try:
            moved = np.column_stack(transform(source, target, *points.T))
        except CPLE_BaseError:
            moved = np.array(np.inf)
        if not np.isfinite(moved).all():
            raise ValueError('it has coordinates outside its CRS')
        return moved

    return shapely.transform(shapes, move)


def untorn(shapes: np.ndarray) -> np.ndarray:
    """Where a polygon's edge leaps from 180 degrees east to west, its longitudes run on."""
    shapes, (west, _, east, _) = shapes.copy(), shapely.bounds(shapes).T
    for number in np.flatnonzero((east - west > 180) & (shapely.get_dimensions(shapes) == 2)):
        parts = shapely.get_parts(shapely.get_parts(shapes[number]))
        parts = parts[shapely.get_dimensions(parts) == 2]
        whole = shapely.get_parts([_untorn_polygon(part) for part in parts])
        shapes[number] = whole[0] if len(whole) == 1 else shapely.multipolygons(whole)
    return shapes


def _untorn_polygon(polygon: shapely.Polygon) -> shapely.Geometry:
    rings = [shapely.get_coordinates(ring) for ring in shapely.get_rings(polygon)]
    if not any((abs(np.diff(ring[:, 0])) > 180).any() for ring in rings):
        return polygon
    outside, *holes = (_inside(ring) for ring in rings)
    return outside - shapely.union_all([translate(hole, turn) for hole in holes for turn in TURNS])


def _inside(ring: np.ndarray) -> shapely.Geometry:
    longitudes, latitudes = ring.T
    steps, run_on = abs(np.diff(longitudes)), np.unwrap(longitudes, period=360)
    leaps, circles = steps[(steps > 180) & (steps < 360 - 1e-6)], abs(run_on[-1] - run_on[0]) > 180
    if not len(leaps) and (circles or np.ptp(run_on) < 1e-6):
        points = ring  # it runs along the edge of a map of the world
    elif circles and leaps.min() > 270:
        pole = np.copysign(90, latitudes.mean())
        points = np.vstack([np.c_[run_on, latitudes], [(run_on[-1], pole), (run_on[0], pole)]])
    elif len(leaps) and (leaps.min() < 270 or (np.ptp(latitudes) > 90 and len(ring) <= 5)):
        raise ValueError(
            f'an edge spans {leaps.min():.0f} degrees of longitude, and could run either way '
            'round the Earth. Add a vertex along it, or cut the polygon at 180 degrees'
        )
    else:
        points = np.c_[run_on, latitudes]
    return shapely.make_valid(shapely.Polygon(points), method='structure', keep_collapsed=False)
