import numpy as np
import pytest
from rasterio import Affine

from mmorbit.inference.detections import Detection
from mmorbit.inference.measuring import measured
from mmorbit.inference.scene import Scene
from mmorbit.io.radiometry import Rule
from mmorbit.io.readers import open_product
from mmorbit.model_file.preprocess import Preprocess
from mmorbit.ops.rotated import echo_of
from mmorbit.synthetic.harbours.radar import Radar


@pytest.fixture
def sides(geotiff):
    """Of an echo of so many pixels, in speckle of this resolution."""

    def measure(length, width, resolution, spacing=10, echoes=True):
        np.random.seed(0)
        speckle = Radar(spacing, resolution, 4, 0, np.zeros(2)).intensities(np.ones((256, 256)))
        place = dict(crs=32631, transform=Affine(spacing, 0, 5e5, 0, -spacing, 5e6))
        x, y = 50 + length, 50 + width
        echo = Detection('ship', 1, (50, 50, x, y), corners=(50, 50, x, 50, x, y, 50, y))
        with open_product(geotiff(np.uint16(100 * speckle**0.5), **place)) as product:
            (one,) = measured([echo], Scene('a', product, Preprocess(Rule()), None, None), echoes)
        return one.length, one.width

    return measure


@pytest.mark.parametrize('resolution', [1.8, 2.2, 3])
def test_a_ships_length_is_without_the_blur_and_an_unresolved_width_is_empty(sides, resolution):
    length, width = sides(*echo_of((8, 1.4), resolution), resolution)
    assert length == pytest.approx(80, rel=0.1) and width is None


def test_a_fine_radar_gives_a_width_and_other_models_keep_their_boxes(sides):
    assert sides(*echo_of((100, 16), 1.5), 1.5, spacing=2) == pytest.approx((200, 32), rel=0.03)
    assert sides(9, 5, 2.2, echoes=False) == pytest.approx((90, 50), rel=0.01)
