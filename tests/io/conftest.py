import numpy as np
import pytest
from rasterio.warp import transform


class Swath:
    """A radar's view of the sea, 400 x 300 pixels, worked out in UTM and by range alone."""

    ALTITUDE, NEAR = 700e3, 450e3

    def __init__(self, zone=32631, origin=(5e5, 5e6), heading=-12, spacing=10):
        self.zone, self.origin, self.spacing = zone, np.array(origin), spacing
        sin, cos = np.sin(np.radians(heading)), np.cos(np.radians(heading))
        self.axes = np.array([(cos, -sin), (sin, cos)])

    def place(self, pixels, heights=0):
        """Of the point at that height which is as far from the radar as each pixel's sea."""
        across, along = np.transpose(pixels) * float(self.spacing)
        slant = np.hypot(self.NEAR + across, self.ALTITUDE)
        across = np.sqrt(slant**2 - (self.ALTITUDE - heights) ** 2) - self.NEAR
        on_map = self.origin + np.c_[across, along] @ self.axes
        return np.column_stack(transform(self.zone, 4326, *on_map.T))

    def grid(self, heights, shape=(3, 4)):
        """Rows of pixel, line, longitude, latitude, height and incidence."""
        lines, columns = np.meshgrid(
            *map(np.linspace, (0, 0), (299, 399), shape, strict=True), indexing='ij'
        )
        pixels = np.c_[columns.ravel(), lines.ravel()].round()
        heights = np.broadcast_to(heights, shape).ravel()
        incidences = np.degrees(np.arctan2(self.NEAR + pixels[:, 0] * self.spacing, self.ALTITUDE))
        return np.c_[pixels, self.place(pixels, heights), heights, incidences]

    def metres_off(self, product, heights=0):
        pixels = np.random.default_rng(0).uniform(0, (399, 299), (50, 2))
        found, true = product.georeference.to_world(pixels), self.place(pixels, heights)
        apart = np.subtract(*(transform(4326, self.zone, *one.T) for one in (found, true)))
        return np.hypot(*apart).max()


@pytest.fixture
def swath():
    return Swath
