import numpy as np
import pytest
from PIL import Image
from scipy import ndimage

from label_writers import noise, only_error, put
from mmorbit.errors import MMOrbitError

COLOURS = np.array([(0, 0, 0), (0, 255, 0), (255, 0, 0), (0, 0, 255)], np.uint8)
# Each part's class and box. The last two panels touch.
PARTS = [
    (1, (24, 20, 40, 40)),
    (3, (28, 4, 36, 12)),
    (2, (2, 26, 22, 34)),
    (2, (42, 26, 62, 34)),
    (2, (42, 34, 62, 42)),
]
PATCHES = [*PARTS[:3], (2, (42, 26, 62, 42))]
NAMES = {1: 'body', 2: 'panel', 3: 'dish'}


def painted(values=None):
    ids = np.zeros((64, 64), np.uint8)
    for number, (value, (x1, y1, x2, y2)) in enumerate(PARTS):
        ids[y1:y2, x1:x2] = values[number] if values else value
    return ids


def save(root, pixels, folder='masks', palette=None):
    (root / folder).mkdir(exist_ok=True)
    for name in 'ab':
        noise(root / f'images/{name}.png')
        mask = Image.fromarray(pixels)
        if palette is not None:
            mask.putpalette(palette.tobytes())
        mask.save(root / folder / f'{name}.png')


def assert_parts(found, parts=PATCHES, names=NAMES):
    assert not found.findings.errors
    targets = sorted((target.label, target.box) for target in found.images[0].targets)
    assert targets == sorted((names[value], box) for value, box in parts)


@pytest.mark.parametrize(
    ('file', 'text'),
    [
        ('classes.txt', 'body\npanel\ndish'),
        ('labels.txt', '__ignore__\n_background_\nbody\npanel\ndish'),
        ('class_names.txt', 'Unlabeled\nbody\npanel\ndish\nthruster'),
        ('_classes.csv', 'Pixel Value, Class\n0, background\n1, body\n2, panel\n3, dish'),
        ('classes.csv', 'id,r,g,b,class\n3,0,0,9,dish\n1,9,0,0,body\n2,0,9,0,panel'),
        ('classes.txt', '3 dish\n0 space\n1 body\n2 panel'),
        ('labelmap.txt', 'background:0,0,0::\nbody:9,9,0::\npanel:0,9,9::\ndish:9,0,9::'),
    ],
)
def test_lists_name_the_ids(file, text, tmp_path, survey):
    save(tmp_path, painted())
    put(tmp_path / file, text)
    assert_parts(survey(tmp_path))


def test_a_list_that_may_start_with_the_background_is_refused(tmp_path, survey):
    save(tmp_path, painted())
    put(tmp_path / 'classes.txt', 'space\nbody\npanel\ndish')
    assert 'may count from 0 or 1' in survey(tmp_path).findings.errors[0].message


@pytest.mark.parametrize('as_palette', [False, True])
@pytest.mark.parametrize(
    ('file', 'line'),
    [
        ('labelmap.txt', '{}:{},{},{}::'),
        ('class_dict.csv', '{},{},{},{}'),
        ('label_colors.txt', '{1} {2} {3} {0}'),
    ],
)
def test_lists_name_the_colours(file, line, as_palette, tmp_path, survey):
    save(tmp_path, painted(), palette=COLOURS) if as_palette else save(tmp_path, COLOURS[painted()])
    lines = (line.format(name, *COLOURS[value]) for value, name in (NAMES | {0: 'Void'}).items())
    put(tmp_path / file, '\n'.join(sorted(lines)))
    assert_parts(survey(tmp_path))


@pytest.mark.parametrize('blur', [0, 0.6])
def test_colours_are_classes_however_smooth_their_edges(blur, tmp_path, survey):
    save(tmp_path, ndimage.gaussian_filter(COLOURS[painted()], (blur, blur, 0)))
    assert_parts(survey(tmp_path), names={1: '#00ff00', 2: '#ff0000', 3: '#0000ff'})


def test_white_is_one_colour_in_every_mask(tmp_path, survey):
    white = np.vstack([COLOURS[:3], np.full((1, 3), 255, np.uint8)])
    save(tmp_path, white[painted()])
    Image.fromarray(white[painted([0, 3, 0, 0, 0])]).save(tmp_path / 'masks/b.png')
    assert survey(tmp_path, mask_ids='class').classes == ('#00ff00', '#ff0000', '#ffffff')


def test_a_colour_for_each_target_needs_an_option(tmp_path, survey):
    save(tmp_path, COLOURS[painted([1, 2, 3, 0, 0])])
    with pytest.raises(MMOrbitError, match='--mask-ids'):
        survey(tmp_path)


def test_instance_masks_part_what_class_masks_name(tmp_path, survey):
    save(tmp_path, painted(), 'SegmentationClass')
    save(tmp_path, painted([5, 4, 3, 2, 1]), 'SegmentationObject')
    save(tmp_path, COLOURS[painted()], 'SegmentationClassVisualization')
    put(tmp_path / 'class_names.txt', '_background_\nbody\npanel\ndish')
    assert_parts(survey(tmp_path), PARTS)


def test_a_colour_that_the_list_lacks_is_named(tmp_path, survey):
    save(tmp_path, COLOURS[painted()])
    (tmp_path / 'masks/b.png').unlink()
    put(tmp_path / 'labelmap.txt', 'body:0,255,0::\npanel:255,0,0::')
    assert 'value #0000ff is not in the list' in only_error(survey(tmp_path))
