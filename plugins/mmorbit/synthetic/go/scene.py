"""One GO image: objects placed in free space, their returns, and the focused picture."""

from dataclasses import dataclass, field, replace

import numpy as np
import shapely
from scipy.spatial.transform import Rotation

from mmorbit.structures import Target
from mmorbit.synthetic.go.radar import Radar
from mmorbit.synthetic.go.shapes import Cylinder, Dihedral, Plate, Shape

CLASSES = ('dihedral', 'plate', 'cylinder')
Range = tuple[float, float]
Body = Dihedral | Plate | Cylinder


@dataclass(frozen=True)
class Settings:
    radar: Radar = field(default_factory=Radar)
    azimuth_degrees: Range = (-6.3, 96.4)
    elevation_degrees: Range = (10.0, 90.0)
    objects: tuple[int, int] = (2, 4)
    # Lengths are in metres and suit the paper's default boxes; other sizes are shares of them.
    face_length: Range = (2.5, 5.5)
    cylinder_length: Range = (4.0, 7.5)
    plate_width: Range = (0.6, 1.0)
    dihedral_width: Range = (0.55, 0.8)
    cylinder_radius: Range = (0.06, 0.1)
    largest_tilt_degrees: float = 60.0
    # Seen edge-on, all three shapes focus to the same line, so such mountings are drawn again.
    min_face_share: float = 0.4  # of a face's area, or a cylinder's length, left in the image
    min_grazing_degrees: float = 15.0
    gap: float = 0.5  # metres between objects
    roughness_db: Range = (-14.0, -8.0)  # diffuse cross-section per area, seen face-on
    scatterers_per_square_metre: int = 400
    noise_db: Range = (-54.0, -50.0)  # receiver noise in a pixel, against one square metre
    noise_grey: float = 10.0  # the picture is linear amplitude with the noise's RMS at this level


@dataclass(frozen=True)
class Scene:
    picture: np.ndarray
    targets: tuple[Target, ...]
    azimuth: float
    elevation: float


def simulate(settings: Settings, rng: np.random.Generator) -> Scene:
    radar = settings.radar
    azimuth = rng.uniform(*settings.azimuth_degrees)
    elevation = rng.uniform(*settings.elevation_degrees)
    bodies = _arrange(settings, _turntable_axes(azimuth, elevation), rng)

    returns = sum(
        body.returns(radar.wave_vectors) + _diffuse_returns(body, settings, rng)
        for _, body in bodies
    )
    noise = radar.focus(_complex_normal(rng, (radar.samples, radar.samples)))
    noise /= np.sqrt(np.mean(abs(noise) ** 2))
    image = radar.focus(np.asarray(returns)) / 10 ** (rng.uniform(*settings.noise_db) / 20) + noise
    picture = np.rint(abs(image) * settings.noise_grey).clip(max=255).astype(np.uint8)

    targets = []
    for label, body in bodies:
        outline = shapely.transform(footprint(body), radar.to_pixels)
        ring = np.round(outline.exterior.coords[:-1], 2)
        box = (*ring.min(axis=0).tolist(), *ring.max(axis=0).tolist())
        targets.append(Target(label, box, (tuple(ring.ravel().tolist()),)))
    return Scene(picture, tuple(targets), azimuth, elevation)


def footprint(shape: Shape) -> shapely.Polygon:
    """The shape's projection on the slant plane, in metres."""
    hulls = [shapely.MultiPoint(part[:, :2]).convex_hull for part in shape.convex_parts()]
    # A millimetre's margin welds faces whose shared edge differs by rounding.
    return shapely.union_all(shapely.buffer(hulls, 1e-3, join_style='mitre'))


def _turntable_axes(azimuth: float, elevation: float) -> np.ndarray:
    """The turntable's x, y and z (up) as rows, in the radar's frame."""
    az, el = np.radians([azimuth, elevation])
    across = np.array([np.sin(az), -np.cos(az), 0])
    towards = np.array([np.cos(el) * np.cos(az), np.cos(el) * np.sin(az), np.sin(el)])
    return np.column_stack([across, towards, np.cross(across, towards)])


def _arrange(
    settings: Settings, turntable: np.ndarray, rng: np.random.Generator
) -> list[tuple[str, Body]]:
    """Place objects whole and apart; one that finds no room is left out."""
    reach = settings.radar.scene_side / 2 - settings.gap
    frame = shapely.box(-reach, -reach, reach, reach)
    placed: list[tuple[str, Body]] = []
    taken = shapely.Polygon()
    for label in rng.choice(CLASSES, rng.integers(*settings.objects, endpoint=True)).tolist():
        body = _mount(label, settings, turntable, rng)
        for _ in range(100):
            body = replace(body, centre=np.append(rng.uniform(-reach, reach, 2), 0))
            outline = footprint(body)
            if frame.contains(outline) and not taken.intersects(outline):
                placed.append((label, body))
                taken = taken.union(outline.buffer(settings.gap))
                break
    return placed


def _mount(label: str, settings: Settings, turntable: np.ndarray, rng: np.random.Generator) -> Body:
    """A dihedral standing, or a plate or cylinder lying, tilted at random on its mount."""
    length = rng.uniform(*settings.cylinder_length if label == 'cylinder' else settings.face_length)
    origin = np.zeros(3)
    min_light = np.sin(np.radians(settings.min_grazing_degrees))
    for _ in range(100_000):
        pivot = rng.normal(size=3)
        tilt = rng.uniform(0, settings.largest_tilt_degrees) * pivot / np.linalg.norm(pivot)
        axes = Rotation.from_rotvec(tilt, degrees=True).as_matrix() @ turntable
        if label == 'cylinder':
            radius = length * rng.uniform(*settings.cylinder_radius)
            cylinder = Cylinder(origin, axes[[2, 0, 1]], radius, length)
            if np.hypot(*cylinder.axes[2, :2]) >= settings.min_face_share:
                return cylinder
            continue
        body: Body
        if label == 'plate':
            body = Plate(origin, axes, length, length * rng.uniform(*settings.plate_width))
            faces = [body]
        else:
            body = Dihedral(origin, axes, length * rng.uniform(*settings.dihedral_width), length)
            faces = body.faces
        normals = np.array([face.axes[2] for face in faces])
        if normals[:, 1].min() >= min_light and (
            abs(normals[:, 2]).min() >= settings.min_face_share
        ):
            return body
    raise ValueError(f'No mounting shows a {label} from this direction; allow a larger tilt.')


def _diffuse_returns(shape: Shape, settings: Settings, rng: np.random.Generator) -> np.ndarray:
    """Rough metal as Lambertian scattering centres of random phase; their sum is the speckle."""
    density = settings.scatterers_per_square_metre
    points, normals = shape.surface(rng, density)
    lit = normals[:, 1] > 0
    strength = np.sqrt(10 ** (rng.uniform(*settings.roughness_db) / 10) / density)
    amplitudes = strength * normals[lit, 1] * _complex_normal(rng, (int(lit.sum()),))
    return settings.radar.point_returns(points[lit], amplitudes)


def _complex_normal(rng: np.random.Generator, shape: tuple[int, ...]) -> np.ndarray:
    return (rng.normal(size=shape) + 1j * rng.normal(size=shape)) / np.sqrt(2)
