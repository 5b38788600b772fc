import json

import numpy as np
import pytest
import shapely
from PIL import Image

from mmorbit.output_folder import OutputFolder
from mmorbit.structures import LabelledImage
from mmorbit.synthetic.spacecraft.craft import (
    UNLABELLED,
    Craft,
    Material,
    Piece,
    flat_normals,
    unit,
)
from mmorbit.synthetic.spacecraft.designs import design_craft
from mmorbit.synthetic.spacecraft.optics.camera import Camera, axes_towards
from mmorbit.synthetic.spacecraft.optics.exposure import expose
from mmorbit.synthetic.spacecraft.optics.shading import Light
from mmorbit.synthetic.spacecraft.optics.tracing import Tracer
from mmorbit.synthetic.spacecraft.photographs import photograph
from mmorbit.synthetic.spacecraft.settings import Settings
from mmorbit.synthetic.spacecraft.splits import write_splits

SIZE, UP = 96, np.array([0, 0, 1.0])
WHITE = Material(roughness=1)


def square(half, height, material=WHITE):
    corners = np.array([[-1, -1], [1, -1], [1, 1], [-1, -1], [1, 1], [-1, 1]]).reshape(2, 3, 2)
    points = np.dstack([half * corners, np.full((2, 3), height)])
    return Piece(points, flat_normals(points), (corners + 1) / 2, material)


def stack(upper=WHITE):
    """Part 1 is a floor from -1 to 1, and part 2 a square a third as wide, 0.5 above it."""
    craft = Craft([square(1, -0.25), square(1 / 3, 0.25, upper)])
    craft.add_part('floor', craft.pieces == 0)
    craft.add_part('roof', craft.pieces == 1)
    return craft


def look(craft, side=UP, sun=UP, distance=1e4):
    axes = axes_towards(-side, np.array([0, 1.0, 0]))
    camera = Camera(axes, distance, 36, np.full(2, SIZE / 2), SIZE)
    return expose(Tracer(craft), camera, Light(sun, UP, np.zeros(3))), axes


@pytest.mark.parametrize('seed', range(4))
def test_masks_are_the_visible_pixels_of_a_pinhole_projection(seed):
    craft, side = stack(), unit(UP + np.random.default_rng(seed).uniform(-0.7, 0.7, 3))
    exposure, axes = look(craft, side, distance=5)
    seen = (craft.corners.reshape(2, 6, 3) - 5 * side) @ axes.T
    floor, roof = shapely.convex_hull(
        shapely.multipoints(SIZE / 2 + 36 * 5 * seen[..., :2] / seen[..., 2:])
    )
    centres = np.meshgrid(*[np.arange(SIZE) + 0.5] * 2)
    expected = np.where(
        shapely.contains_xy(roof, *centres), 2, shapely.contains_xy(floor, *centres)
    )
    assert np.array_equal(exposure.parts(craft.parts), expected)


def test_a_shadow_falls_where_the_geometry_puts_it():
    exposure, _ = look(stack(), sun=unit(np.array([1, 0, 1.0])))
    row = exposure.light[SIZE // 2, :, 0]
    # At 45 degrees it is moved by the height: x from -5/6 to -1/6, of which the roof hides some.
    assert row[19:35].max() == 0
    assert min(row[13:17].min(), row[37:83].min()) > 0.6


def test_both_sides_of_a_surface_are_lit():
    craft = Craft([square(1, 0)])
    above, below = (look(craft, side, side)[0].light[20:70, 20:70] for side in (UP, -UP))
    assert above.min() > 0.9
    assert np.allclose(above, below, atol=1e-3)


@pytest.mark.parametrize(('opacity', 'part'), [(0.2, 1), (0.8, 2)])
def test_a_pixel_belongs_to_the_part_that_stops_half_its_light(opacity, part):
    craft = stack(Material(opacity=opacity))
    assert look(craft)[0].parts(craft.parts)[SIZE // 2, SIZE // 2] == part


def test_a_texture_cuts_holes():
    alpha = np.zeros((64, 64, 4), np.uint8)
    alpha[:, 32:] = 255
    craft = stack(Material(texture=Image.fromarray(alpha), cutoff=0.5))
    assert look(craft)[0].parts(craft.parts)[SIZE // 2, [42, 54]].tolist() == [1, 2]


def test_designs_are_seeded_and_differ():
    crafts = [design_craft(np.random.default_rng(seed)) for seed in (0, *range(24))]
    assert np.array_equal(crafts[0].corners, crafts[1].corners)
    assert len({craft.corners.tobytes() for craft in crafts}) == 24
    assert {craft.labels.count('solar_wing') for craft in crafts} == {1, 2, 3, 4}
    assert len({craft.labels.count('antenna') for craft in crafts}) > 2


def test_every_viewpoint_shows_a_part_and_a_picture():
    rng = np.random.default_rng(0)
    photographs = list(photograph(design_craft(rng), 14, Settings(96), rng))
    assert all((one.parts != UNLABELLED).any() for one in photographs)
    assert len({one.picture.tobytes() for one in photographs}) == 14


def split_files(folder, split_by):
    by_craft = [[LabelledImage(f'{c}_{v}.jpg', 8, 8, ()) for v in range(14)] for c in range(92)]
    write_splits(OutputFolder(folder), by_craft, split_by)
    sets = (json.loads((folder / f'{name}.json').read_bytes()) for name in ('train', 'val', 'test'))
    return [{image['file_name'] for image in one['images']} for one in sets]


def test_the_random_split_has_the_papers_counts(tmp_path):
    train, val, test = split_files(tmp_path, 'image')
    assert (len(train | val), len(val), len(test)) == (1033, 103, 255)
    assert len(train | val | test) == 1288


def test_no_spacecraft_is_on_two_sides_of_its_split(tmp_path):
    sides = [{file.split('_')[0] for file in side} for side in split_files(tmp_path, 'spacecraft')]
    assert sum(map(len, sides)) == len(set.union(*sides)) == 92
