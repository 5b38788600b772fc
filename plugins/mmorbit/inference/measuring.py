"""A detection's length, width, axis and place on the map."""

from dataclasses import replace

import numpy as np
import shapely

from mmorbit.inference.detections import Detection
from mmorbit.inference.scene import Scene
from mmorbit.ops.cropping import widened

BRIGHT_SHARE = 0.4  # of a box's 90th percentile; dimmer pixels are taken for background
CORNERS = np.array([(-1, -1), (1, -1), (1, 1), (-1, 1)]) / 2


def measured(found: list[Detection], scene: Scene) -> list[Detection]:
    place = scene.georeference
    if not place or not found:  # without a map, north is the top of the image
        return [_sized(one, scene, np.diag([1.0, -1.0]))[0] for one in found]
    centres = np.array([one.centre for one in found])
    found, outlines, to_ground = list(found), [None] * len(found), place.metres(centres)
    for number in np.argsort(centres[:, 1]):  # from the top down, while the blocks are cached
        found[number], outlines[number] = _sized(found[number], scene, to_ground[number])
    places = zip(
        place.to_world(centres).tolist(), shapely.transform(outlines, place.to_world), strict=True
    )
    return [
        replace(one, longitude=(east + 180) % 360 - 180, latitude=north, footprint=footprint)
        for one, ((east, north), footprint) in zip(found, places, strict=True)
    ]


def _sized(
    found: Detection, scene: Scene, to_ground: np.ndarray
) -> tuple[Detection, shapely.Geometry]:
    """With its outline in pixels."""
    box = np.array(found.box)
    if found.mask is not None:
        on_ground = shapely.transform(found.shape.convex_hull, lambda points: points @ to_ground.T)
        first, second, third = shapely.get_coordinates(shapely.oriented_envelope(on_ground))[:3]
        along, across = sorted([second - first, third - second], key=lambda side: -side @ side)
        outline = found.shape
    else:
        brightness = scene.normaliser.brightness(scene.product.read(widened(box, 0, scene.extent)))
        along, across = oriented_fit(brightness, box[2:] - box[:2], to_ground)
        corners = CORNERS @ np.array([along, across]) @ np.linalg.inv(to_ground).T
        outline = shapely.Polygon(found.centre + corners)
    length, width = float(np.hypot(*along)), float(np.hypot(*across))
    axis = float(np.degrees(np.arctan2(*along)) % 180)
    return replace(found, length=length, width=width, axis=axis), outline


def oriented_fit(
    brightness: np.ndarray, size: np.ndarray, to_ground: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The long and short axes of an ellipse that is shaped like the bright pixels and fills a box.

    `brightness` has the box's pixels, and `size` is its width and height.
    """
    rows, columns = np.nonzero(brightness >= BRIGHT_SHARE * np.percentile(brightness, 90))
    spread = np.cov([columns, rows], bias=True) + np.eye(2) / 12  # a pixel has its own extent
    stretch = np.diag(size / np.sqrt(np.diag(spread)))
    squares, directions = np.linalg.eigh(to_ground @ stretch @ spread @ stretch @ to_ground.T)
    across, along = (directions * np.sqrt(squares)).T
    return along, across
