"""Pictures of detections."""

import io
from collections.abc import Iterable, Sequence

import numpy as np
from PIL import Image, ImageDraw, ImageFilter

from mmorbit.ops.captions import Captions

COLOURS = (
    '#ffd23f', '#3fd0ff', '#ff6b8b', '#6bff95', '#c792ff',
    '#ff9f40', '#f5f5f5', '#7f9cff', '#c6ff3f', '#ff7bf2',
)  # fmt: skip
LEGIBLE_SIDE = 512


def draw_boxes(
    picture: Image.Image,
    boxes: np.ndarray,
    labels: Sequence[int],
    captions: Sequence[str] = (),
    min_side: int = LEGIBLE_SIDE,
    masks: Iterable[np.ndarray] = (),
) -> Image.Image:
    """Return a copy with the boxes on it, enlarged to about `min_side` if it is smaller.

    A row of `boxes` is an upright one, or a rotated one's eight numbers.
    `masks`, one for each box if there are any, are stretched over the whole picture and drawn as
    outlines, which leave the target's pixels to be seen.
    """
    zoom = max(1, round(min_side / max(picture.size)))
    size = (picture.width * zoom, picture.height * zoom)
    canvas = picture.convert('RGB').resize(size, Image.Resampling.NEAREST)
    for mask, label in zip(masks, labels, strict=False):
        inside = Image.fromarray(np.asarray(mask, bool)).resize(size).convert('L')
        canvas.paste(COLOURS[label % len(COLOURS)], mask=inside.filter(ImageFilter.FIND_EDGES))
    pen, colours = ImageDraw.Draw(canvas), [COLOURS[label % len(COLOURS)] for label in labels]
    marks = (boxes * zoom).tolist()
    for box, colour in zip(marks, colours, strict=True):
        ring = box if len(box) == 8 else [box[n] for n in (0, 1, 2, 1, 2, 3, 0, 3)]
        pen.line(ring + ring[:2], colour, width=2 if captions else 1)
    if captions:
        writer = Captions(canvas, 15)
        for caption, box, colour in zip(captions, marks, colours, strict=True):
            xs, ys = box[::2], box[1::2]
            writer.write(caption, (min(xs), min(ys), max(xs), max(ys)), colour)
    return canvas


def jpeg_of(picture: Image.Image) -> bytes:
    picture.save(buffer := io.BytesIO(), 'JPEG', quality=88)
    return buffer.getvalue()
