"""The ranges from which each picture's camera, light and sensor are drawn."""

from dataclasses import dataclass

Range = tuple[float, float]


@dataclass(frozen=True)
class Settings:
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
