"""Pixel IoU by class, which takes no notice of how pixels are shared among instances."""

from collections import defaultdict
from collections.abc import Sequence
from statistics import fmean
from typing import Any

from pycocotools import mask
from pycocotools.cocoeval import COCOeval


def pixel_ious(masks: COCOeval, classes: Sequence[str], threshold: float) -> dict[str, float]:
    """`IoU/<class>`, pooled over the images, and `IoU`, its mean over the classes that occur.

    `IoU_images/<class>` counts the images that have the class. Crowds' pixels are left out.
    """
    true, found, crowds = (defaultdict[tuple[int, int], list[Any]](list) for _ in range(3))
    for one in masks.cocoGt.anns.values():
        kind = crowds if one.get('iscrowd') else true
        kind[one['image_id'], one['category_id']].append(masks.cocoGt.annToRLE(one))
    for one in masks.cocoDt.anns.values():
        if one['score'] >= threshold:
            found[one['image_id'], one['category_id']].append(masks.cocoDt.annToRLE(one))

    scores: dict[str, float] = {}
    for category, name in zip(masks.params.catIds, classes, strict=True):
        both = either = images = 0
        for key in ((image, category) for image in masks.params.imgIds):
            ignored = _area(crowds[key])
            union = _area(true[key] + found[key] + crowds[key]) - ignored
            both += sum(_area(some[key] + crowds[key]) - ignored for some in (true, found)) - union
            either, images = either + union, images + bool(true[key])
        if images:
            scores |= {f'IoU/{name}': both / max(either, 1), f'IoU_images/{name}': images}
    ious = [value for key, value in scores.items() if key.startswith('IoU/')]
    return scores | ({'IoU': fmean(ious)} if ious else {})


def _area(runs: list[Any]) -> int:
    return int(mask.area(mask.merge(runs))) if runs else 0
