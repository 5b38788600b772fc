import json
from pathlib import Path

import pytest

from label_writers import noise, only_error, put, put_voc

SPLITS = dict(train='abc', val='d', test='ef')


@pytest.fixture
def root(tmp_path):
    for name in 'abcdef':
        noise(tmp_path / f'images/{name}.png')
        put_voc(tmp_path / f'annotations/{name}.xml')
    return tmp_path


def splits(found):
    assert not found.findings.errors
    return {s: ''.join(sorted(Path(one.file).stem for one in found.split(s))) for s in SPLITS}


def put_lists(root, file='{}.txt', line='{}', head=''):
    for split, names in SPLITS.items():
        put(root / file.format(split), head + '\n'.join(map(line.format, names)))


@pytest.mark.parametrize(
    'line',
    [
        '"images/{}.png"',
        "'{}'",
        'images/{0}.png annotations/{0}.xml',
        '"D:\\my data\\{0}.png" "D:\\my data\\{0}.xml"',
        '/home/my data/{0}.png\t/home/my data/{0}.xml',
        'annotations/{}.xml',
        '{}.png 6,6,26,14,0',
        '7,{}.png,ship',
        '{}  1',
        '# a remark\n{};',
    ],
)
def test_lines_as_tools_write_them(line, root, survey):
    put_lists(root, line=line)
    found = survey(root)
    assert (splits(found), found.findings) == (SPLITS, [])


@pytest.mark.parametrize(
    'file', ['autosplit_{}.txt', 'labels/{}_list.txt', '{}2017.txt', '{}List.txt', '{}.lst']
)
def test_lists_by_other_names(file, root, survey):
    put_lists(root, file)
    put(root / 'train_log.txt', 'epoch 1')
    found = survey(root)
    assert (splits(found), found.findings) == (SPLITS, [])


@pytest.mark.parametrize('form', ['a table each', 'one table', 'one list', 'JSON'])
def test_tables_of_splits(form, root, survey):
    pairs = [(name, split) for split, names in SPLITS.items() for name in names]
    if form == 'a table each':
        put_lists(root, '{}.csv', '{}.png,1', 'file,ships\n')
    elif form == 'one table':
        put(root / 'meta.csv', '\n'.join(['file;split', *map(';'.join, pairs)]))
    elif form == 'one list':
        put(root / 'splits.txt', '\n'.join(map(' '.join, pairs)))
    else:
        put(root / 'splits.json', json.dumps({key: list(names) for key, names in SPLITS.items()}))
    found = survey(root)
    assert (splits(found), found.findings) == (SPLITS, [])


@pytest.mark.parametrize(
    ('file', 'text'),
    [
        ('data.yaml', 'train: [north.txt, south.txt]\nval: east.txt\ntest:\n- ../west.txt'),
        ('cfg/a.yml', 'train: [/x/north.txt, images/c.png]\nvalid: east.txt\ntest: C:\\west.txt'),
        ('obj.data', 'train = data/all.txt\nvalid = data/east.txt\ntest=west.txt\nnames=a.names'),
    ],
)
def test_settings_name_the_lists(file, text, root, survey):
    for name, stems in dict(north='ab', south='c', east='d', west='ef', all='abc').items():
        put(root / f'{name}.txt', '\n'.join(f'./images/{stem}.png' for stem in stems))
    put(root / file, text)
    assert splits(survey(root)) == SPLITS


@pytest.mark.parametrize('entry', ['{}/images', '/content/set/{}/images/', '.\\{}', '{}/*/*.png'])
def test_settings_name_the_folders(entry, tmp_path, survey):
    places = dict(train='north', val='east', test='west')
    for split, names in SPLITS.items():
        for name in names:
            noise(tmp_path / places[split] / f'images/{name}.png')
            put(tmp_path / places[split] / f'labels/{name}.txt', '0 .5 .5 .2 .2')
    put(tmp_path / 'data.yaml', '\n'.join(f'{k}: {entry.format(v)}' for k, v in places.items()))
    assert splits(survey(tmp_path)) == SPLITS


def test_one_folder_for_every_split_yields_to_a_list(root, survey):
    put(root / 'data.yaml', 'train: images\nval: images\ntest: ../test/images')
    put(root / 'test.txt', 'e\nf')
    found = splits(survey(root))
    assert (len(found['train']), len(found['val']), found['test']) == (3, 1, 'ef')


@pytest.mark.parametrize(('file', 'text'), [('test.txt', '5\n6'), ('data.yaml', 'test: gone.txt')])
def test_a_test_split_that_cannot_be_found_is_not_trained_on(file, text, root, survey):
    put(root / file, text)
    assert only_error(survey(root)).startswith(file)


def test_a_stray_list_leaves_no_image_out(root, survey):
    put(root / 'hard_to_train.txt', 'a')
    assert len(survey(root).images) == 6


def test_folds_need_a_choice(root, survey):
    for fold, (train, val) in enumerate([('abc', 'def'), ('def', 'abc')]):
        put(root / f'fold{fold}_train.txt', '\n'.join(train))
        put(root / f'fold{fold}_val.txt', '\n'.join(val))
    assert 'the lists disagree' in only_error(survey(root))
