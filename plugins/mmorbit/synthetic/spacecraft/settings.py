"""The ranges from which each picture's camera, light and sensor are drawn."""

from dataclasses import dataclass

Range = tuple[float, float]


@dataclass(frozen=True)
class Settings:
    """Those of the paper's set."""

    size: int = 512
    fill: Range = (0.3, 1.2)  # the craft's longer side over the picture's, evenly in its logarithm
    distance: Range = (3.5, 12.0)  # in half lengths of the craft
    sun_angles: tuple[Range, Range] = ((10, 55), (65, 115))  # from the camera, in degrees
    skylight: Range = (0.04, 0.45)  # from the planet, over the sun's; evenly in its logarithm
    exposure: Range = (0.35, 1.3)  # of the craft's 90th percentile; 1 is white
    planet_share: float = 0.6  # of the pictures; the rest have stars
    blur: Range = (0.3, 1.0)  # standard deviation in pixels
    read_noise: Range = (0.3, 3.0)  # in grey levels
    shot_noise: Range = (0.5, 5.0)  # in grey levels, at white


@dataclass(frozen=True)
class WideSettings(Settings):
    """Those of every other set, whose backdrops are `vistas`."""

    fill: Range = (0.4, 1.6)
    distance: Range = (2.8, 10.0)
    sun_angles: tuple[Range, Range] = ((5, 60), (40, 125))
    skylight: Range = (0.03, 0.7)
    exposure: Range = (0.2, 1.4)
    planet_share: float = 0.5
    blur: Range = (0.2, 0.8)
    read_noise: Range = (0.0, 2.0)
    shot_noise: Range = (0.0, 4.0)


@dataclass(frozen=True)
class ApproachSettings(WideSettings):
    """`waypoints` are the camera's places, in metres from the spacecraft's centre."""

    waypoints: tuple[tuple[float, ...], ...] = ()
    exposure: Range = (0.6, 1.1)
