"""The report's pictures, made from what a dataset gives the network."""

import base64
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image

from mmorbit.datasets.sampler import Draw
from mmorbit.engine.report.views import first_view, picture_of
from mmorbit.evaluation.outcomes import Outcome
from mmorbit.ops.cropping import window_over
from mmorbit.ops.drawing import draw_boxes, jpeg_of
from mmorbit.transforms import SaliencyAugment

THUMBNAIL = 256
SAMPLES, SALIENCY_SAMPLES = 8, 2
CONTEXT = 3  # a crop's side, in lengths of its target


def training_samples(dataset: Any) -> list[dict[str, str]]:
    """Augmented samples, the last of them saliency maps if the pipeline makes those."""
    steps = getattr(getattr(dataset, 'pipeline', None), 'transforms', [])
    probabilities = {
        step: step.prob for step in steps if isinstance(step, SaliencyAugment) and step.prob
    }
    samples = []
    for number, index in enumerate(np.linspace(0, len(dataset) - 1, SAMPLES, dtype=int)):
        salient = bool(probabilities) and number >= SAMPLES - SALIENCY_SAMPLES
        for step in probabilities:
            step.prob = float(salient)
        draw = Draw(index)
        draw.seed = (0, number)
        item = dataset[draw]
        sample, picture = item['data_samples'], picture_of(item['inputs'])
        truth, scale = sample.gt_instances, THUMBNAIL / max(picture.size)
        boxes = getattr(truth.bboxes, 'tensor', truth.bboxes).numpy() * scale
        small = picture.resize((round(picture.width * scale), round(picture.height * scale)))
        masks = truth.masks.to_ndarray() if 'masks' in truth else ()
        drawn = draw_boxes(small, boxes, truth.labels.tolist(), min_side=0, masks=masks)
        caption = 'saliency map' if salient else ''
        samples.append({'picture': _address(drawn), 'file': _name(sample), 'caption': caption})
    for step, chance in probabilities.items():
        step.prob = chance
    return samples


def crops(dataset: Any, chosen: list[Outcome], paths: dict[int, str]) -> list[dict[str, str]]:
    """A close view of each outcome's box."""
    places = {dataset.get_data_info(index)['img_path']: index for index in range(len(dataset))}
    return [_crop(dataset, places[paths[one.image_id]], one) for one in chosen]


def _crop(dataset: Any, index: int, outcome: Outcome) -> dict[str, str]:
    x, y, width, height = outcome.box
    box = np.array([[x, y, x + width, y + height]])
    has_scenes = hasattr(dataset, 'view')
    item = (
        dataset.view(index, dataset.scenes[index].around(box[0])) if has_scenes else dataset[index]
    )
    inputs, sample = first_view(item)
    box = (box - np.tile(sample.get('window', (0, 0))[:2], 2)) * np.tile(sample.scale_factor, 2)
    picture = picture_of(inputs)
    side = min(round(max(CONTEXT * (box[0, 2:] - box[0, :2]).max(), 64)), *picture.size)
    window = window_over(box[0], side, (0, 0, *picture.size))
    close = picture.resize((THUMBNAIL, THUMBNAIL), box=window)
    placed = (box - window[:2] * 2) * THUMBNAIL / side
    drawn = draw_boxes(close, placed, [max(outcome.truth, outcome.found)], min_side=0)
    return {'picture': _address(drawn), 'file': _name(sample)}


def _name(sample: Any) -> str:
    return Path(sample.img_path).name


def _address(picture: Image.Image) -> str:
    return 'data:image/jpeg;base64,' + base64.b64encode(jpeg_of(picture)).decode()
