import pytest

from label_writers import noise, only_error, put


@pytest.fixture
def root(tmp_path):
    noise(tmp_path / 'images/a.png')
    put(tmp_path / 'labels/a.txt', '0 .2 .2 .2 .2\n1 .6 .6 .2 .2')
    return tmp_path


def labels(found):
    return [target.label for target in found.images[0].targets]


@pytest.mark.parametrize(
    ('file', 'text'),
    [
        ('classes.txt', '0:ship\n1:oil rig'),
        ('classes.txt', '1: "oil rig"\n0: "ship"'),
        ('classes.txt', '0 ship\n1 oil rig'),
        ('classes.txt', '0. ship\n1. oil rig'),
        ('classes.txt', '0 - ship\n1 - oil rig'),
        ('classes.txt', 'oil rig 1\nship 0'),
        ('classes.txt', '# the classes\nship\noil rig'),
        ('classes.csv', 'id,name\n0,ship\n1,oil rig'),
        ('classes.csv', 'Our classes\nName;Note;Class ID\n"oil rig";a;1.0\nship;;0.0\n;;'),
        ('labels.txt', '__ignore__\nship\noil rig'),
        ('label_list.txt', 'ship\noil rig'),
        ('cfg/sea.names', 'ship\noil rig'),
        ('sea.yaml', 'names: {1: oil rig, 0: ship}'),
    ],
)
def test_lists_as_people_write_them(file, text, root, survey):
    put(root / file, text)
    assert labels(survey(root)) == ['ship', 'oil rig']


@pytest.mark.parametrize(
    'names', [['737 MAX', '747 cargo'], ['type 1', 'type 2'], ['2S1', '7'], ['0.5 m', '1.5 m']]
)
def test_numbers_within_names_stay(names, root, survey):
    put(root / 'classes.txt', '\n'.join(names))
    assert labels(survey(root)) == names


@pytest.mark.parametrize(
    ('files', 'cause'),
    [
        ({'labels.txt': '__ignore__\n_background_\nship\nrig'}, 'class 0 is _background_'),
        ({'classes.txt': '1:ship\n2:rig'}, 'class 0 is not in the list'),
        ({'classes.txt': 'ours\n0:ship\n1:rig'}, "'ours' lacks the number"),
        ({'classes.csv': 'id,name\n0,ship\nn/a,rig'}, 'lacks a name or a number'),
        ({'a.yaml': 'names: [ship, rig]', 'b.yaml': 'names: [rig, ship]'}, 'list other classes'),
    ],
)
def test_a_list_that_may_shift_the_classes_is_refused(files, cause, root, survey):
    for file, text in files.items():
        put(root / file, text)
    assert cause in only_error(survey(root))
