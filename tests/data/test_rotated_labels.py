import json
import math

import numpy as np
import pytest
import shapely
from shapely.affinity import rotate

from label_writers import noise, only_error, put, put_voc

UPRIGHT = '<bndbox><xmin>10</xmin><ymin>27</ymin><xmax>50</xmax><ymax>37</ymax></bndbox>'
SHIP = '<name>ship</name>'


def tags(**values):
    return ''.join(f'<{name}>{value}</{name}>' for name, value in values.items())


def coco(**annotation):
    annotations = [dict(image_id=1, category_id=1, **annotation)]
    images, categories = [dict(id=1, file_name='a.png')], [dict(id=1, name='ship')]
    return 'coco.json', json.dumps(
        dict(images=images, categories=categories, annotations=annotations)
    )


def voc(inside):
    return 'a.xml', f'<annotation><objects><object>{inside}</object></objects></annotation>'


def forms(degrees, points):
    """The file that each tool writes for a ship of 40 x 10 about (30, 32), turned clockwise."""
    radians, flat = math.radians(degrees), np.ravel(points).tolist()
    numbered = tags(**{f'{"xy"[n % 2]}{n // 2 + 1}': value for n, value in enumerate(flat)})
    closed = ''.join(f'<point>{x},{y}</point>' for x, y in [*points, points[0]])
    level = ''.join(tags(pt=tags(x=x, y=y)) for x, y in [(10, 27), (50, 27), (50, 37), (10, 37)])
    attribute = tags(attribute=tags(name='rotation', value=degrees))
    box = f'<box label="ship" xtl="10" ytl="27" xbr="50" ybr="37" rotation="{degrees}"/>'
    shape = dict(label='ship', points=points, shape_type='rectangle')
    return {
        'CVAT': ('all.xml', f'<annotations><image name="a.png">{box}</image></annotations>'),
        'CVAT as VOC': voc(SHIP + UPRIGHT + tags(attributes=attribute)),
        'CVAT as COCO': coco(bbox=[10, 27, 40, 10], attributes=dict(rotation=degrees)),
        'CVAT as LabelMe': voc(
            SHIP + tags(type='bounding_box', polygon=level, attributes=f'a=1, rotation={degrees}')
        ),
        'roLabelImg': voc(SHIP + tags(robndbox=tags(cx=30, cy=32, w=40, h=10, angle=radians))),
        'long side first': voc(SHIP + tags(robndbox=tags(cx=30, cy=32, h=40, w=10, angle=radians))),
        'SSDD': voc(SHIP + tags(rotated_bndbox=tags(rotated_bbox_theta=5) + numbered)),
        'FAIR1M': voc(tags(coordinate='pixel', possibleresult=SHIP, points=closed)),
        'COCO corners': coco(bbox=flat),
        'LabelMe': ('a.json', json.dumps(dict(shapes=[shape]))),
        'DOTA with a score': ('a.txt', ' '.join([*map(str, flat), 'ship', '0.9'])),
        'YOLO with a score': ('a.txt', ' '.join(['0', *(str(v / 64) for v in flat), '0.9'])),
    }


@pytest.mark.parametrize('degrees', [20, 60, 135, 300])
def test_every_tools_turned_box_keeps_its_four_corners(degrees, tmp_path, survey):
    ship = rotate(shapely.box(10, 27, 50, 37), degrees)  # with y running down, that is clockwise
    for tool, (name, text) in forms(degrees, ship.exterior.coords[:4]).items():
        noise(tmp_path / tool / 'a.png')
        put(tmp_path / tool / 'classes.txt', 'ship')
        put(tmp_path / tool / name, text)
        (target,) = survey(tmp_path / tool).images[0].targets
        assert target.label == 'ship', tool
        assert target.box == pytest.approx(ship.bounds, abs=0.01), tool
        outline = shapely.Polygon(np.reshape(target.outline, (4, 2)))
        assert outline.hausdorff_distance(ship) < 0.01, tool


@pytest.mark.parametrize(
    ('inside', 'cause'),
    [
        (tags(robndbox=tags(cx=30, cy=32, w=40, h=10, angle=60)), 'must be in radians'),
        (UPRIGHT + tags(angle=1), 'does not say its unit'),
    ],
)
def test_an_angle_in_doubt_is_refused(inside, cause, tmp_path, survey):
    noise(tmp_path / 'a.png')
    put_voc(tmp_path / 'a.xml', SHIP + inside)
    assert cause in only_error(survey(tmp_path))
