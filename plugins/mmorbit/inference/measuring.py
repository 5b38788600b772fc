"""A detection's length, width, axis and place on the map."""

from dataclasses import replace

import numpy as np
import shapely

from mmorbit.inference.detections import Detection
from mmorbit.inference.scene import Scene
from mmorbit.ops.cropping import widened
from mmorbit.ops.rotated import RECTANGLE, hull_of
from mmorbit.structures import centres_of

BRIGHT_SHARE = 0.4  # of a box's 90th percentile; dimmer pixels are taken for background
SAMPLED, SURROUNDINGS, FAR = 24, 16, 5  # detections, and pixels; speckle is unrelated that far off
RESOLUTIONS = (1, 4)  # pixels
SPREAD = 2  # neighbours correlate by about exp(-SPREAD / resolution ** 2)
RESOLVED = 2  # resolution cells; a narrower ship gets no width


def measured(found: list[Detection], scene: Scene, echoes: bool = False) -> list[Detection]:
    """Boxes of ships' `echoes` give the sides of their hulls, if the scene has a scale."""
    if not found:
        return []
    place, boxes = scene.georeference, np.array([one.box for one in found], float)
    centres = centres_of(boxes)
    # Without a map, north is the top of the image.
    to_ground = (
        place.metres(centres) if place else np.tile(np.diag([1.0, -1.0]), (len(found), 1, 1))
    )
    if found[0].corners:
        corners = np.reshape([one.corners for one in found], (-1, 4, 2))
        outlines, sides = shapely.polygons(corners), np.diff(corners[:, :3], axis=1) @ to_ground.mT
        axes = np.take_along_axis(sides, np.argsort(-(sides**2).sum(axis=2))[..., None], axis=1)
    elif found[0].mask is not None:
        outlines = np.array([one.shape for one in found])
        axes = np.array([*map(_sides_of, outlines, to_ground, strict=True)])
    else:
        spreads = np.empty((len(found), 2, 2))
        windows = np.c_[np.floor(boxes[:, :2]), np.ceil(boxes[:, 2:])].clip(0, scene.extent[2:] * 2)
        for number in np.argsort(centres[:, 1]):  # from the top down, while the blocks are cached
            stored = scene.product.read(tuple(windows[number].astype(int).tolist()))
            spreads[number] = _spread_of(scene.normaliser.linear(stored).sum(axis=2))
        axes = _ellipses(spreads, boxes[:, 2:] - boxes[:, :2], to_ground)
        outlines = shapely.polygons(
            centres[:, None] + RECTANGLE @ axes @ np.linalg.inv(to_ground).mT
        )
    lengths, widths = np.linalg.norm(axes, axis=2).T
    bearings = np.degrees(np.arctan2(*axes[:, 0].T)) % 180
    told = {'length': lengths.tolist(), 'width': widths.tolist(), 'axis': bearings.tolist()}
    if place and echoes:
        resolution = _resolution(scene, boxes)
        for number in range(len(found)):
            metres = np.sqrt(abs(np.linalg.det(to_ground[number])))  # of a pixel
            length, width = hull_of(
                np.array([lengths[number], widths[number]]) / metres, resolution
            )
            told['length'][number] = float(metres * max(length, width, resolution))
            told['width'][number] = float(metres * width) if width > RESOLVED * resolution else None
    if place:
        east, north = place.to_world(centres).T
        told |= {'longitude': ((east + 180) % 360 - 180).tolist(), 'latitude': north.tolist()}
        told['footprint'] = shapely.transform(outlines, place.to_world)
    return [
        replace(one, **{name: values[number] for name, values in told.items()})
        for number, one in enumerate(found)
    ]


def _resolution(scene: Scene, boxes: np.ndarray) -> float:
    """In pixels, from how alike neighbours are in the speckle around some of `boxes`."""
    likenesses = []
    for box in boxes[:: -(-len(boxes) // SAMPLED)]:
        stored = scene.product.read(widened(box, SURROUNDINGS, scene.extent))
        amplitudes = scene.normaliser.linear(stored)[..., 0]
        logs = np.log(np.where(amplitudes > 0, amplitudes, np.nan))
        near, far = (
            abs(np.r_[(logs[lag:] - logs[:-lag]).flat, (logs[:, lag:] - logs[:, :-lag]).flat])
            for lag in (1, FAR)
        )
        if (far > 0).any() and (near > 0).any():
            likenesses.append(1 - (np.median(near[near > 0]) / np.median(far[far > 0])) ** 2)
    likeness = np.clip(np.median(likenesses or 0), 0.01, 0.99)
    return float(np.clip(np.sqrt(-SPREAD / np.log(likeness)), *RESOLUTIONS))


def _sides_of(outline: shapely.Geometry, to_ground: np.ndarray) -> list[np.ndarray]:
    """The long and the short one of the smallest rectangle around it."""
    on_ground = shapely.transform(outline.convex_hull, lambda points: points @ to_ground.T)
    first, second, third = shapely.get_coordinates(shapely.oriented_envelope(on_ground))[:3]
    return sorted([second - first, third - second], key=lambda side: -side @ side)


def _spread_of(brightness: np.ndarray) -> np.ndarray:
    """The covariance of the bright pixels' x and y."""
    rank = round(0.9 * (brightness.size - 1))
    bright = np.partition(brightness, rank, axis=None)[rank]
    places = np.array(np.nonzero(brightness >= BRIGHT_SHARE * bright)[::-1], float)
    places -= places.mean(axis=1, keepdims=True)
    return places @ places.T / len(places[0])


def _ellipses(spreads: np.ndarray, sizes: np.ndarray, to_ground: np.ndarray) -> np.ndarray:
    """The long and short axes of each ellipse that has this spread's shape and fills its box."""
    spreads = spreads + np.eye(2) / 12  # a pixel has its own extent
    stretch = to_ground * (sizes / np.sqrt(np.diagonal(spreads, axis1=1, axis2=2)))[:, None]
    squares, directions = np.linalg.eigh(stretch @ spreads @ stretch.mT)
    return (directions * np.sqrt(squares)[:, None]).mT[:, ::-1]
