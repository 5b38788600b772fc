import numpy as np
import pytest
import trimesh
from scipy.sparse.csgraph import connected_components
from scipy.spatial.distance import cdist

from mmorbit.errors import MMOrbitError
from mmorbit.synthetic.spacecraft.craft import area_vectors
from mmorbit.synthetic.spacecraft.own import find_models
from mmorbit.synthetic.spacecraft.own.nearness import group_by_nearness
from satellite_models import write_satellite


def labelled(folder, rules, suffix='.glb', **options):
    (model,) = find_models([write_satellite(folder, suffix, rules, **options)], None, pytest.fail)
    return model.label(model.read())


def centres(craft):
    parts = range(1, len(craft.labels) + 1)
    return sorted(round(float(craft.corners[craft.parts == n, :, 0].mean()), 2) for n in parts)


@pytest.mark.parametrize('suffix', ['.glb', '.gltf', '.obj'])
@pytest.mark.parametrize('rule', ['meshes: Panel*', 'materials: cells'])
def test_each_wing_of_loose_tiles_is_one_part(tmp_path, suffix, rule):
    craft = labelled(tmp_path, f'- {{class: wing, {rule}}}', suffix)
    assert (craft.labels, centres(craft)) == (['wing', 'wing'], [-0.65, 0.65])


@pytest.mark.parametrize('scale', [1e-3, 1e4])
def test_regions_name_the_parts_of_a_bare_mesh_of_any_size(tmp_path, scale):
    rules = '- {class: left, x: [-1, -0.25]}\n- {class: 船, sphere: [0.65, 0, 0, 0.45]}'
    craft = labelled(tmp_path, rules, '.stl', scale=scale)
    assert (craft.labels, centres(craft)) == (['left', '船'], [-0.65, 0.65])


def test_a_parts_file_as_notepad_saves_it(tmp_path):
    rules = '\ufeff# wings\r\n- class: wing \r\n  materials: [CELLS]\r\n\r\n'
    assert labelled(tmp_path, rules).labels == ['wing', 'wing']


def test_hidden_triangles_have_no_area(tmp_path):
    craft = labelled(tmp_path, '- {class: hidden, x: [0.25, 1]}\n- {class: wing, x: [-1, -0.25]}')
    assert not area_vectors(craft.corners[craft.corners[:, 0, 0] > 0.25]).any()


@pytest.mark.parametrize(
    ('rules', 'cause'),
    [
        ('- {class: wing, meshes: sail}', "rule 1: no mesh is named 'sail'"),
        ('- {class: a, meshes: bus}\n- {class: b, meshes: bus}', 'rule 2: it matches nothing'),
        ('- {class: wing, material: cells}', "'material' is not one of"),
        ('- {class: wing, x: 0.3}', r'write x as \[from, to\]'),
        ('- {class: wing, x: [0, nan]}', 'rule 1'),
        ('- {class: wing, materials: cells, gap: 0}', 'gap must be'),
        ('- {meshes: bus}', 'needs a class'),
        ('- {class: wing', 'not valid YAML'),
        ('', 'names no part'),
    ],
)
def test_a_bad_rule_is_named(tmp_path, rules, cause):
    with pytest.raises(MMOrbitError, match=rf'sat\.yaml.*{cause}'):
        labelled(tmp_path, rules)


def test_faces_of_no_area_are_not_rendered_as_nothing(tmp_path):
    trimesh.Trimesh(np.zeros((3, 3)), [[0, 1, 2]], process=False).export(tmp_path / 'flat.glb')
    with pytest.raises(MMOrbitError, match=r'flat\.glb.*no area'):
        find_models([tmp_path], None, pytest.fail)[0].read()


def test_a_missing_material_file_is_reported(tmp_path):
    path, warnings = write_satellite(tmp_path, '.obj', ''), []
    next(tmp_path.glob('*.mtl')).unlink()
    find_models([path], None, warnings.append)[0].read()
    assert '.mtl' in warnings[0]


@pytest.mark.parametrize('seed', range(5))
def test_nearness_lies_between_its_two_stated_distances(seed):
    points = np.random.default_rng(seed).uniform(-1, 1, (120, 3))
    groups = group_by_nearness(points[:, None] + 1e-6 * np.eye(3), 0.12)
    distances, together = cdist(points, points), groups[:, None] == groups
    _, widest = connected_components(distances < 3.5 * 0.12)
    assert together[distances < 0.12].all()
    assert not together[widest[:, None] != widest].any()
    assert 1 < len(set(groups)) < 120


@pytest.mark.parametrize(('name', 'wings', 'antennas'), [('hubble', 2, 2), ('tdrs', 2, 3)])
def test_nasas_draco_models(real_data, root, name, wings, antennas):
    path = real_data / 'spacecraft/models' / f'{name}.glb'
    (model,) = find_models([path], root / 'configs/nasa_parts', pytest.fail)
    assert sorted(model.label(model.read()).labels) == (
        ['antenna'] * antennas + ['solar_wing'] * wings
    )
