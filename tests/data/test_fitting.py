import numpy as np
import pytest
import torch
from mmengine import Config
from torchvision.ops import box_convert, box_iou

from mmorbit.autoconfig.anchors import apply_layout, layout_of
from mmorbit.models import AspectRatioAnchorGenerator
from mmorbit.ops.anchors import PAPER_LAYOUT, coverage, fit_layout
from mmorbit.ops.tiling import tile


def random_boxes(seed, smallest, largest):
    rng = np.random.default_rng(seed)
    sizes = np.exp(rng.uniform(np.log(smallest), np.log(largest), (300, 1)))
    stretch = np.exp(rng.normal(0, 0.3, (300, 1))) ** [1, -1]
    return np.hstack([rng.uniform(0, 320, (300, 2)), sizes * stretch])


@pytest.mark.parametrize('seed', range(3))
def test_coverage_is_that_of_the_generators_own_anchors(seed):
    boxes = random_boxes(seed, 6, 250)
    for layout in (PAPER_LAYOUT, fit_layout(boxes, 320)):
        generator = AspectRatioAnchorGenerator(
            layout.input_size, len(layout.maps), ratios=layout.ratios, scales=layout.scales
        )
        anchors = torch.cat(generator.grid_priors([(n, n) for n in layout.maps], device='cpu'))
        best = box_iou(box_convert(torch.tensor(boxes), 'cxcywh', 'xyxy'), anchors).amax(1)
        assert coverage(boxes, layout) == pytest.approx(np.mean(best.numpy() >= 0.5), abs=0.004)


@pytest.mark.parametrize(('smallest', 'largest', 'finest_map'), [(16, 60, 40), (70, 250, 20)])
def test_only_small_targets_get_the_stride_8_map(root, smallest, largest, finest_map):
    layout = fit_layout(random_boxes(0, smallest, largest), 320)
    assert layout.maps[0] == finest_map
    assert coverage(random_boxes(1, smallest, largest), layout) > 0.95
    config = Config.fromfile(root / 'configs/ssd_resnet_go.py')
    assert layout_of(config) == PAPER_LAYOUT
    apply_layout(config, layout)
    assert layout_of(config) == layout


@pytest.mark.parametrize('seed', range(10))
def test_cores_cover_a_scene_exactly_once(seed):
    left, top, width, height = np.random.default_rng(seed).integers(1, 400, 4).tolist()
    covered = np.zeros((top + height, left + width), int)
    for window, (x1, y1, x2, y2) in tile((left, top, left + width, top + height), 64):
        assert window[0] <= x1 and window[1] <= y1 and x2 <= window[2] and y2 <= window[3]
        covered[y1:y2, x1:x2] += 1
    assert (covered[top:, left:] == 1).all() and covered.sum() == width * height
