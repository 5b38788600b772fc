"""Training, testing, exporting and rendering leave a user's files as they are."""

import shutil
from concurrent.futures import ThreadPoolExecutor

import pytest

from mmorbit.cli import main
from mmorbit.engine.run_files import sole_use


def texts_under(folder):
    return [path.read_bytes() for path in folder.rglob('*') if path.is_file()]


@pytest.mark.parametrize(('command', 'job'), [('train', 'training'), ('test', 'test')])
def test_a_second_one_is_refused(tiny_config, tiny_run, tmp_path, error_line, command, job):
    folder = shutil.copytree(tiny_run, tmp_path / 'run')
    with sole_use(folder, job), ThreadPoolExecutor() as other:
        before = texts_under(folder)
        line = other.submit(error_line, command, tiny_config, '--work-dir', folder).result()
        assert f'Another {job} is running' in line and texts_under(folder) == before


def test_testing_removes_only_its_own_pictures(tiny_config, tiny_run, tmp_path):
    test = ['test', tiny_config, str(tiny_run), '--work-dir', str(tmp_path)]
    (theirs := tmp_path / 'detections/2024_harbour.jpg').parent.mkdir()
    theirs.write_text('theirs')
    assert main([*test, '--split', 'train']) == main(test) == 0
    assert theirs.read_text() == 'theirs' and len(list(theirs.parent.iterdir())) == 1 + 4


@pytest.mark.parametrize('name', ['work/metrics.json', 'work/report.html', 'found.pkl'])
def test_testing_stops_at_a_file_in_its_way(tiny_config, tiny_run, tmp_path, error_line, name):
    (tmp_path / 'work').mkdir()
    (tmp_path / name).write_text('theirs')
    places = ('--work-dir', tmp_path / 'work', '--out', tmp_path / 'found.pkl')
    assert f'{tmp_path / name} is in the way' in error_line('test', tiny_config, tiny_run, *places)
    assert (tmp_path / name).read_text() == 'theirs'


def test_a_resume_keeps_what_was_edited(tiny_config, tiny_run, tmp_path):
    folder = shutil.copytree(tiny_run, tmp_path / 'run')
    for name in ('run_config.py', 'report.html'):
        (folder / name).write_text(f'edited {name}')
    more = ('--resume', '--cfg-options', 'train_cfg.max_epochs=3')
    assert main(['train', tiny_config, '--work-dir', str(folder), *more]) == 0
    assert {b'edited run_config.py', b'edited report.html'} <= set(texts_under(folder))


def test_an_export_replaces_only_an_export(tmp_path, error_line):
    pytest.importorskip('onnxruntime')
    (theirs := tmp_path / 'model.onnx').write_text('theirs')
    assert 'is in the way' in error_line('export', 'sar-ships', '--out', theirs)
    assert theirs.read_text() == 'theirs'


def test_rendering_again_keeps_corrected_labels(tmp_path):
    render = ['render', '--built-in=3', '--views=1', '--size=64', f'--out={tmp_path}']
    assert main(render) == 0
    (tmp_path / 'train.json').write_text('corrected')
    assert main([*render, '--seed=1']) == 0
    assert b'corrected' in texts_under(tmp_path)
    assert len(list(tmp_path.glob('.mmorbit/earlier/*/*'))) == 1
