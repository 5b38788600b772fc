import json
from dataclasses import asdict

import numpy as np
import pytest
from mmdet.registry import TRANSFORMS
from safetensors.numpy import save_file

from mmorbit.errors import MMOrbitError
from mmorbit.io.radiometry import Rule
from mmorbit.model_file.portable import read_description
from mmorbit.model_file.preprocess import Preprocess

FIT = dict(type='Resize', scale=(96, 64), keep_ratio=True)
PIPELINES = [
    [],
    [dict(type='Resize', scale=50)],
    [dict(type='Resize', scale_factor=0.5, keep_ratio=True, interpolation='nearest')],
    [FIT | dict(backend='pillow')],
    [FIT, dict(type='Pad', size=(96, 100), pad_val=dict(img=(114, 9, 3)))],
    [FIT, dict(type='Pad', size_divisor=32, pad_val=7)],
    [FIT, dict(type='Pad', size=(97, 99)), dict(type='Pad', size_divisor=32)],
    [dict(type='Pad', pad_to_square=True), FIT],
]


def stored_as_format_1(path, steps, **fields):
    fields |= dict(format_version=1, classes=['a'], network={}, preprocessing=steps, threshold=0.4)
    save_file({}, path := path / 'old.safetensors', {'mmorbit': json.dumps(fields)})
    return path


def framed(steps, image):
    results = dict(img=image, img_shape=image.shape[:2])
    for step in steps:
        results = TRANSFORMS.build(step)(results)
    return results['img']


@pytest.mark.parametrize('steps', PIPELINES)
def test_a_format_1_file_frames_an_image_as_its_own_steps_did(steps, tmp_path):
    preprocess = read_description(stored_as_format_1(tmp_path, steps)).preprocess
    assert Preprocess.of_fields(json.loads(json.dumps(asdict(preprocess)))) == preprocess
    image = np.random.default_rng(0).integers(0, 255, (81, 130, 3), np.uint8)
    assert np.array_equal(framed(preprocess.framing(), image), framed(steps, image))


def test_a_format_1_file_keeps_its_rule_window_and_spacing(tmp_path):
    steps = [dict(type='LoadImageFromFile'), dict(type='Radiometry', band='vh', logarithmic=True)]
    path = stored_as_format_1(tmp_path, steps, window=640, spacing=2.5)
    expected = Preprocess(Rule(band='vh', logarithmic=True), window=640, spacing=2.5)
    assert read_description(path).preprocess == expected


@pytest.mark.parametrize(
    ('steps', 'cause'),
    [
        ([dict(type='Lambda')], 'Lambda'),
        ([dict(type='LoadImageFromFile', backend_args={})], 'backend_args'),
        ([FIT, FIT], 'second Resize'),
    ],
)
def test_other_steps_are_refused(steps, cause, tmp_path):
    with pytest.raises(MMOrbitError, match=rf'old\.safetensors .*{cause}'):
        read_description(stored_as_format_1(tmp_path, steps))
