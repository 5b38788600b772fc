import json

import numpy as np
import pytest

import mmorbit
from mmorbit.api.arguments import source_of
from mmorbit.io.readers import open_product

CORNERS = [500, 400, 520, 420, 515, 425, 495, 405]


@pytest.fixture
def decisions(geotiff, sea, tmp_path):
    def write(decision='accepted', width=700):
        found = {
            'class': 'ship',
            'decision': decision,
            'bbox': [495, 400, 25, 25],
            'corners': CORNERS,
        }
        image = geotiff(sea([(495, 400, 520, 425)], (600, 700)))
        scene = {
            'path': str(image),
            'band': None,
            'width': width,
            'height': 600,
            'detections': [found],
        }
        (path := tmp_path / 'a.json').write_text(
            json.dumps({'mmorbit_review': 1, 'scenes': [scene]})
        )
        return path

    return write


def test_a_rotated_box_keeps_its_corners_on_its_chip(decisions):
    (image,) = source_of(decisions(), {}).index().images
    with open_product(image.file) as chip:
        top, left = np.argwhere(chip.read()[..., 0] > 999).min(axis=0)
    assert image.targets[0].outline == (tuple(np.add(CORNERS, (left - 495, top - 400) * 4)),)


@pytest.mark.parametrize(
    ('change', 'cause'),
    [(dict(decision='yes'), "has the decision 'yes'"), (dict(width=9), 'is of another scene')],
)
def test_decisions_that_do_not_fit_are_named(decisions, change, cause):
    with pytest.raises(mmorbit.MMOrbitError, match=rf'a\.json {cause}'):
        mmorbit.check(decisions(**change))
