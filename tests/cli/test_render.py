import json

import pytest
from PIL import Image
from pycocotools.coco import COCO

from mmorbit.cli import main
from satellite_models import write_satellite

WINGS = '- {class: wing, materials: cells}'


def render(out, *arguments):
    return main(['render', '--out', str(out), '--size', '64', '--views', '4', *map(str, arguments)])


def files(folder):
    return {path.relative_to(folder): path.read_bytes() for path in folder.rglob('*.*g')}


def test_the_set_is_coco_and_can_be_trained_on(tmp_path, capsys):
    write_satellite(tmp_path / 'models', '.glb', WINGS)
    assert render(tmp_path / 'out', tmp_path / 'models', '--built-in', '2') == 0
    labels = COCO(tmp_path / 'out/train.json')
    assert [one['name'] for one in labels.cats.values()] == ['antenna', 'solar_wing', 'wing']
    for target in labels.anns.values():
        rows, columns = labels.annToMask(target).nonzero()
        size = [columns.max() + 1 - columns.min(), rows.max() + 1 - rows.min()]
        assert target['bbox'] == [columns.min(), rows.min(), *size]
        assert target['area'] == len(rows)
    capsys.readouterr()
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
    assert [one['name'] for one in COCO(tmp_path / 'out/test.json').cats.values()] == ['body']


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
