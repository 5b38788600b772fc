import pytest

from mmorbit.storage import atomic_path, cached_folder


def test_a_failed_write_leaves_the_old_file(tmp_path):
    path = tmp_path / 'file'
    path.write_text('old')
    with pytest.raises(OSError, match='full'), atomic_path(path) as scratch:
        scratch.write_text('half')
        raise OSError('full')
    assert list(tmp_path.iterdir()) == [path]
    assert path.read_text() == 'old'


def test_a_folder_is_written_once_for_each_recipe():
    calls = []
    folders = [cached_folder('once', recipe, calls.append) for recipe in (1, 1, 2)]
    assert len(calls) == 2
    assert folders[0] == folders[1] != folders[2]


def test_an_interrupted_folder_is_written_afresh():
    def interrupted(folder):
        (folder / 'half').touch()
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        cached_folder('again', 0, interrupted)
    folder = cached_folder('again', 0, lambda folder: (folder / 'whole').touch())
    assert [path.name for path in folder.iterdir()] == ['whole']
