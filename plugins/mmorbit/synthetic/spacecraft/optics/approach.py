"""A camera that flies along a path, and keeps its eye on the spacecraft's centre."""

from pathlib import Path

import numpy as np
from scipy.interpolate import CubicSpline

from mmorbit.errors import MMOrbitError
from mmorbit.synthetic.spacecraft.craft import unit
from mmorbit.synthetic.spacecraft.optics.camera import Camera, axes_towards

FIELD_OF_VIEW = np.radians(30)
FAR, NEAR, SWEEP = 16, 3.2, np.radians(90)  # of the usual path; distances in half lengths
MIN_DISTANCE = 0.01


def read_waypoints(path: Path) -> tuple[tuple[float, ...], ...]:
    """Lines of x, y and z, after any header."""
    try:
        lines = [line for line in path.read_text('utf-8-sig').splitlines() if line.strip()]
        rows = [line.replace(',', ' ').split() for line in lines]
        points = np.array(rows[bool(rows) and rows[0][0].lower() == 'x' :], float)
    except (OSError, ValueError, IndexError) as error:
        raise MMOrbitError(f'Cannot read {path} ({error}). Give lines of x,y,z.') from error
    if points.shape[1:] != (3,) or len(points) < 2 or not np.isfinite(points).all():
        raise MMOrbitError(f'{path} is no path. Give two or more lines of x,y,z, in metres.')
    return tuple(map(tuple, points.tolist()))


def cameras_along(
    waypoints: np.ndarray, frames: int, size: int, rng: np.random.Generator
) -> list[Camera]:
    """Waypoints are passed at even times. With none, it spirals in from a random side."""
    times, up = np.linspace(0, 1, frames), rng.normal(size=3)
    if len(waypoints):
        places = CubicSpline(np.linspace(0, 1, len(waypoints)), waypoints)(times)
    else:
        plane = axes_towards(unit(rng.normal(size=3)), up)[:2]
        ways = np.column_stack([np.cos(SWEEP * times), np.sin(SWEEP * times)]) @ plane
        places = ways * FAR * (NEAR / FAR) ** times[:, None]
    focal_length, cameras = size / 2 / np.tan(FIELD_OF_VIEW / 2), []
    for place in places:
        if (distance := float(np.linalg.norm(place))) < MIN_DISTANCE:
            raise MMOrbitError("The approach runs through the spacecraft's centre. End it sooner.")
        axes = axes_towards(-place / distance, up)
        up = -axes[1]  # so that it never rolls
        cameras.append(Camera(axes, distance, focal_length / distance, np.full(2, size / 2), size))
    return cameras
