import hashlib
import json

import numpy as np
import pytest
import trimesh
from PIL import Image
from pycocotools.coco import COCO

from mmorbit.cli import main
from satellite_models import write_satellite

WINGS = '- {class: wing, materials: cells}'


def render(out, *arguments):
    return main(['render', '--out', str(out), '--size', '64', '--views', '4', *map(str, arguments)])


def files(folder):
    return {path.relative_to(folder): path.read_bytes() for path in folder.rglob('*.*g')}


def classes_of(folder):
    return [one['name'] for one in COCO(folder / 'test.json').cats.values()]


def masks_of(folder):
    """By picture, each target's class and mask."""
    sets = [COCO(folder / f'{split}.json') for split in ('train', 'val', 'test')]
    return {
        image['file_name']: [
            (labels.cats[one['category_id']]['name'], labels.annToMask(one))
            for one in labels.imgToAnns[number]
        ]
        for labels in sets
        for number, image in labels.imgs.items()
    }


def frames_of(dataset):
    """As a reader of BOP's format has them: K, R, t and depth, in millimetres."""
    scene = dataset / 'test/000000'
    cameras, poses = (json.loads((scene / f'scene_{n}.json').read_text()) for n in ('camera', 'gt'))
    for key, camera in cameras.items():
        depth = np.asarray(Image.open(scene / f'depth/{int(key):06}.png')) * camera['depth_scale']
        matrices = np.reshape([camera['cam_K'], poses[key][0]['cam_R_m2c']], (2, 3, 3))
        yield *matrices, np.array(poses[key][0]['cam_t_m2c']), depth


def test_the_set_is_coco_and_can_be_trained_on(tmp_path, capsys):
    write_satellite(tmp_path / 'models', '.glb', WINGS)
    assert render(tmp_path / 'out', tmp_path / 'models', '--built-in', '2') == 0
    labels = COCO(tmp_path / 'out/train.json')
    assert {'body', 'solar_wing', 'wing'} <= set(classes_of(tmp_path / 'out'))
    for target in labels.anns.values():
        rows, columns = labels.annToMask(target).nonzero()
        size = [columns.max() + 1 - columns.min(), rows.max() + 1 - rows.min()]
        assert target['bbox'] == [columns.min(), rows.min(), *size]
        assert target['area'] == len(rows)
    assert 'No built-in spacecraft has the class wing' in capsys.readouterr().err
    assert main(['check', str(tmp_path / 'out'), '--json']) == 0
    assert json.loads(capsys.readouterr().out)['findings'] == []


def test_pictures_depend_on_the_seed_alone(tmp_path):
    for name, seed in (('a', 0), ('b', 0), ('c', 1)):
        assert render(tmp_path / name, '--built-in', '2', '--seed', seed) == 0
    assert files(tmp_path / 'a') == files(tmp_path / 'b') != files(tmp_path / 'c')


def test_a_bad_model_is_named_and_the_others_are_kept(tmp_path, capsys):
    models, out = tmp_path / 'models', tmp_path / 'out'
    write_satellite(models, '.glb', WINGS, 'good')
    write_satellite(models, '.glb', '- {class: wing, meshes: sail}', 'unmatched')
    broken = write_satellite(models, '.glb', WINGS, 'broken')
    broken.write_bytes(broken.read_bytes()[:900])
    assert render(out, models) == 1
    errors = capsys.readouterr().err
    assert 'broken.glb is a broken mesh' in errors and 'unmatched.yaml, rule 1' in errors
    assert len(COCO(out / 'train.json').imgs) == 2

    written = (out / 'images/good_00.jpg').stat().st_mtime_ns
    for name in ('unmatched', 'broken'):
        write_satellite(models, '.glb', WINGS, name)
    assert render(out, models) == 0
    assert (out / 'images/good_00.jpg').stat().st_mtime_ns == written
    assert len(list(out.glob('images/*'))) == 12


def test_changed_rules_are_rendered_again(tmp_path):
    model = write_satellite(tmp_path / 'models', '.obj', WINGS)
    assert render(tmp_path / 'out', model) == 0
    model.with_suffix('.yaml').write_text('- {class: body, materials: foil}')
    assert render(tmp_path / 'out', model) == 0
    assert classes_of(tmp_path / 'out') == ['body']


def test_a_folder_of_other_files_is_left_alone(tmp_path, error_line):
    (tmp_path / 'train.json').write_text('mine')
    assert 'holds other files' in error_line('render', '--out', tmp_path)
    assert (tmp_path / 'train.json').read_text() == 'mine'


@pytest.mark.parametrize(('rules', 'status'), [(WINGS, 0), ('- {class: a, meshes: b}', 1)])
def test_the_preview_lists_the_names_even_for_wrong_rules(tmp_path, rules, status):
    assert render(tmp_path, write_satellite(tmp_path, '.glb', rules), '--preview') == status
    assert Image.open(tmp_path / 'sat.preview.png').width > 1000
    assert 'cells  (168 triangles; x: [-1.000, 1.000]' in (tmp_path / 'sat.preview.txt').read_text()


def test_only_parts_are_coloured_in_a_preview(tmp_path):
    assert render(tmp_path, write_satellite(tmp_path, '.glb', WINGS), '--preview') == 0
    along_the_wings = Image.open(tmp_path / 'sat.preview.png').convert('HSV').getpixel((220, 120))
    assert along_the_wings[1] < 10  # the gold bus


def test_the_papers_set_keeps_the_masks_of_release_0_1(tmp_path):
    assert render(tmp_path, '--paper', '--built-in', '3') == 0
    assert (
        hashlib.sha256((tmp_path / 'train.json').read_bytes()).hexdigest()[:16]
        == 'cd977038a0ef6452'
    )


def test_each_pixel_of_a_craft_is_in_one_part_whatever_the_classes(tmp_path):
    every = ['antenna', 'body', 'docking_ring', 'solar_wing', 'thruster']
    for classes in (every, ['body']):
        assert render(tmp_path, '--built-in', '8', '--views', '2', '--classes', *classes) == 0
        assert classes_of(tmp_path) == classes
        for file, targets in masks_of(tmp_path).items():
            name, view = file.removeprefix('images/').removesuffix('.jpg').split('_')
            depth = Image.open(tmp_path / f'bop/{name}/test/000000/depth/0000{view}.png')
            assert np.array_equal(sum(mask for _, mask in targets), np.asarray(depth) > 0)
            assert [label for label, _ in targets].count('body') <= 1


@pytest.mark.parametrize(('name', 'options'), [('Body', []), ('bus', ['--classes', 'body=bus'])])
def test_built_in_craft_share_a_users_body_class(tmp_path, name, options):
    model = write_satellite(tmp_path / 'models', '.glb', f'- {{class: {name}, materials: foil}}')
    assert render(tmp_path / 'out', model, '--built-in', '1', *options) == 0
    for targets in masks_of(tmp_path / 'out').values():
        assert [label for label, _ in targets if label.lower() in ('body', 'bus')] == [name]


@pytest.mark.parametrize('approach', [[], ['--approach']])
def test_depth_and_pose_put_each_pixel_on_the_users_mesh(tmp_path, approach):
    model = write_satellite(tmp_path / 'models', '.glb', WINGS, scale=3)
    assert render(tmp_path / 'out', model, *approach) == 0
    own = trimesh.load_mesh(model).apply_scale(1000)
    written = trimesh.load_mesh(tmp_path / 'out/bop/sat/models/obj_000001.ply')
    assert np.allclose(written.bounds, own.bounds, atol=0.01)
    for matrix, turn, shift, depth in frames_of(tmp_path / 'out/bop/sat'):
        rows, columns = depth.nonzero()
        rays = np.linalg.solve(matrix, [columns, rows, np.ones_like(rows)])
        points = ((rays * depth[rows, columns]).T - shift) @ turn
        assert np.isclose(np.linalg.det(turn), 1)
        assert trimesh.proximity.closest_point_naive(own, points[::7])[1].max() < 1


def test_an_approach_passes_its_waypoints_even_close_by(tmp_path):
    model = write_satellite(tmp_path / 'models', '.glb', WINGS)
    (path := tmp_path / 'path.csv').write_text('x,y,z\n0,0,9\n1,1,3\n0.3,0,0.5\n')
    assert render(tmp_path / 'out', model, '--approach', path, '--views', '5') == 0
    frames = list(frames_of(tmp_path / 'out/bop/sat'))
    places = [-shift @ turn / 1000 for _, turn, shift, _ in frames[::2]]
    assert np.allclose(places, [(0, 0, 9), (1, 1, 3), (0.3, 0, 0.5)])
    assert abs(frames[-1][3][32, 32] - 1000 * np.hypot(0.3, 0.5) * (1 - 0.15 / 0.5)) < 3


@pytest.mark.parametrize('text', ['', '1,2,3', '1,2\n3,4', '1,2,3\n4,5', '1,2,3\n4,5,far'])
def test_a_bad_path_is_named(tmp_path, error_line, text):
    (path := tmp_path / 'path.csv').write_text(text)
    assert 'path.csv' in error_line('render', '--approach', path, '--out', tmp_path / 'out')
