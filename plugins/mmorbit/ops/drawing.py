"""Pictures of detections."""

import io
from collections.abc import Iterable, Sequence
from functools import cache

import numpy as np
from PIL import Image, ImageDraw, ImageFilter, ImageFont

COLOURS = (
    '#ffd23f', '#3fd0ff', '#ff6b8b', '#6bff95', '#c792ff',
    '#ff9f40', '#f5f5f5', '#7f9cff', '#c6ff3f', '#ff7bf2',
)  # fmt: skip
LEGIBLE_SIDE = 512

font_of = cache(ImageFont.load_default)


def draw_boxes(
    picture: Image.Image,
    boxes: np.ndarray,
    labels: Sequence[int],
    captions: Sequence[str] = (),
    min_side: int = LEGIBLE_SIDE,
    masks: Iterable[np.ndarray] = (),
) -> Image.Image:
    """Return a copy with the boxes on it, enlarged to about `min_side` if it is smaller.

    `masks`, one for each box if there are any, are stretched over the whole picture and drawn as
    outlines, which leave the target's pixels to be seen.
    """
    zoom = max(1, round(min_side / max(picture.size)))
    size = (picture.width * zoom, picture.height * zoom)
    canvas = picture.convert('RGB').resize(size, Image.Resampling.NEAREST)
    for mask, label in zip(masks, labels, strict=False):
        inside = Image.fromarray(np.asarray(mask, bool)).resize(size).convert('L')
        canvas.paste(COLOURS[label % len(COLOURS)], mask=inside.filter(ImageFilter.FIND_EDGES))
    pen, font = ImageDraw.Draw(canvas), font_of(15)
    for index, ((x1, y1, x2, y2), label) in enumerate(zip(boxes * zoom, labels, strict=True)):
        colour = COLOURS[label % len(COLOURS)]
        pen.rectangle((x1, y1, x2, y2), outline=colour, width=2 if captions else 1)
        if captions:
            left = max(min(x1, canvas.width - font.getlength(captions[index])), 0)
            corner = (left, max(y1 - 19, 0))
            pen.text(corner, captions[index], colour, font, stroke_width=2, stroke_fill='black')
    return canvas


def jpeg_of(picture: Image.Image) -> bytes:
    picture.save(buffer := io.BytesIO(), 'JPEG', quality=88)
    return buffer.getvalue()
