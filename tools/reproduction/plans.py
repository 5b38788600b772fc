"""The runs behind each of the paper's results, and the figures that it gives."""

from typing import NamedTuple

DATASETS = ('GO', 'MSTAR')


class Entry(NamedTuple):
    """`paper` is its mAP on each of `DATASETS`, where it gives one."""

    title: str
    config: str
    paper: tuple[float | None, float | None]
    mstar_config: str | None = None


class Plan(NamedTuple):
    """A `timed` plan has one seed and equal minutes; any other has several, and equal steps."""

    entries: tuple[Entry, ...]
    timed: bool
    per_class: tuple[int | None, int | None] = (None, None)  # training images, for `DATASETS`


PLANS = {
    'table3': Plan(
        (
            Entry('Faster R-CNN', 'faster_rcnn', (96.73, 95.98)),
            Entry('YOLOv3, from random weights', 'yolov3', (96.87, 96.39)),
            Entry('SSD300', 'ssd300_vgg', (94.63, 96.01)),
            Entry(
                "The paper's model", 'ssd_resnet_go_paper', (99.50, 98.40), 'ssd_resnet_mstar_paper'
            ),
        ),
        timed=True,
    ),
    # The paper gives gains; these are added to its SSD300's scores.
    'figure8': Plan(
        (
            Entry('VGG', 'vgg_plain', (94.63, 96.01)),
            Entry('VGG, moves, saliency', 'vgg_saliency', (95.83, 97.75)),
            Entry('Residual', 'residual_plain', (97.40, 97.87)),
            Entry('Residual, moves', 'residual_moves', (None, None)),
            Entry('Residual, moves, ratios', 'residual_ratios', (None, None)),
            Entry('Residual, moves, saliency', 'residual_saliency', (None, None)),
            Entry('Residual, moves, ratios, saliency', 'residual_ratios_saliency', (99.50, 98.40)),
        ),
        timed=False,
        per_class=(None, 20),
    ),
    # The paper claims the ratios and saliency for small samples, and for the thin cylinder.
    'small_samples': Plan(
        (
            Entry('Neither', 'residual_moves', (None, None)),
            Entry('Ratios', 'residual_ratios', (None, None)),
            Entry('Saliency', 'residual_saliency', (None, None)),
            Entry('Both', 'residual_ratios_saliency', (None, None)),
        ),
        timed=False,
        per_class=(7, 5),
    ),
}
