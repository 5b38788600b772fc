import pytest

from label_writers import random_set, voc
from mmorbit.errors import MMOrbitError


@pytest.fixture
def tiles(tmp_path):
    """Six scenes of four tiles, with no splits of their own."""
    pictures = random_set(tmp_path / 'originals', 0, count=24)
    names = (f'P{number // 4}_{number % 4 * 600}_0' for number in range(24))
    moved = [
        one._replace(path=one.path.rename(one.path.with_stem(name)), split='train')
        for one, name in zip(pictures, names, strict=True)
    ]
    voc(tmp_path / 'data', moved)
    (tmp_path / 'data/ImageSets/Main/test.txt').unlink()
    return tmp_path / 'data'


def files(index, split):
    return [image.file for image in index.split(split)]


def test_each_scene_is_tested_once_and_is_on_one_side(survey, tiles):
    tested = []
    for number in (1, 2, 3):
        index = survey(tiles, fold=f'{number}/3')
        sides = {(image.file.rsplit('_', 2)[0], image.split) for image in index.images}
        assert len(sides) == 6 and len(files(index, 'test')) == 8 and files(index, 'val')
        tested += files(index, 'test')
    assert sorted(tested) == sorted(files(survey(tiles), 'all'))


def test_beside_a_test_split_the_folds_are_for_validation(survey, written):
    whole = survey(data := written('voc'))
    folds = [survey(data, fold=f'{number}/2') for number in (1, 2)]
    assert files(folds[0], 'test') == files(folds[1], 'test') == files(whole, 'test')
    assert files(folds[0], 'val') == files(folds[1], 'train') != []


@pytest.mark.parametrize('fold', ['0/3', '4/3', '1/1', '3', '1/7'])
def test_impossible_folds_are_refused(survey, tiles, fold):
    with pytest.raises(MMOrbitError, match='6 labelled scene' if fold == '1/7' else '2/5'):
        survey(tiles, fold=fold)
