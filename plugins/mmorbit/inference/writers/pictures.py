"""A scene with its detections drawn, and a sheet of crops for checking them."""

from collections.abc import Sequence

import numpy as np
from PIL import Image, ImageDraw

from mmorbit.inference.detections import Detection
from mmorbit.inference.scene import Scene
from mmorbit.ops.captions import shortened
from mmorbit.ops.cropping import widened
from mmorbit.ops.drawing import draw_boxes
from mmorbit.structures import Window

OVERVIEW_SIDE, MIN_MARK, MAX_CAPTIONS = 2048, 6, 50
CROP, CAPTION, COLUMNS, MAX_CROPS = 160, 18, 10, 500


class Overview:
    """Put together from the windows as they are read, so the scene is read only once."""

    def __init__(self, scene: Scene) -> None:
        self.scene, self.zoom = scene, min(OVERVIEW_SIDE / max(scene.extent), 1)
        self.picture = Image.new('RGB', self._shrunk(scene.extent)[2:])

    def add(self, window: Window, pixels: np.ndarray) -> None:
        x1, y1, x2, y2 = self._shrunk(window)
        step = max(int(0.25 / self.zoom), 1)  # leaves 16 or more pixels to average
        shown = _shown(pixels[::step, ::step], self.scene)
        self.picture.paste(shown.resize((x2 - x1, y2 - y1), Image.Resampling.BOX), (x1, y1))

    def marked(self, found: Sequence[Detection], classes: Sequence[str]) -> Image.Image:
        boxes = np.reshape([one.box for one in found], (-1, 4)) * self.zoom
        spare = (MIN_MARK - boxes[:, 2:] + boxes[:, :2]).clip(min=0) / 2
        labels = [classes.index(one.label) for one in found]
        captioned = found if len(found) <= MAX_CAPTIONS else []
        captions = [
            f'{one.label} #{one.track}' if one.track else f'{one.label} {one.score:.2f}'
            for one in captioned
        ]
        outlined = found if self.zoom > 0.25 else []
        masks = (mask.within(self.scene.extent) for one in outlined if (mask := one.placed_mask))
        marks = boxes + np.hstack([-spare, spare])
        if found and found[0].corners and not spare.any():
            marks = np.array([one.corners for one in found]) * self.zoom
        return draw_boxes(self.picture, marks, labels, captions, masks=masks)

    def _shrunk(self, window: Window) -> Window:
        x1, y1 = (int(value * self.zoom) for value in window[:2])
        x2, y2 = (int(np.ceil(value * self.zoom)) for value in window[2:])
        return x1, y1, x2, y2


def review_sheet(scene: Scene, found: Sequence[Detection], classes: Sequence[str]) -> Image.Image:
    """In the order of the tables; of very many, the last, which are the least sure."""
    shown = found[-MAX_CROPS:]
    size = (CROP * min(len(shown), COLUMNS), (CROP + CAPTION) * -(-len(shown) // COLUMNS))
    sheet = Image.new('RGB', size)
    for number, one in enumerate(shown):
        window, crop = crop_of(scene, one)
        zoom = (CROP - 2) / max(crop.size)
        crop = crop.resize([max(round(side * zoom), 1) for side in crop.size])
        masks = [mask.within(window)] if (mask := one.placed_mask) else []
        points = np.reshape(one.corners or one.box, (-1, 2)) - window[:2]
        inside, label = zoom * points.reshape(1, -1), classes.index(one.label)
        x, y = CROP * (number % COLUMNS), (CROP + CAPTION) * (number // COLUMNS)
        sheet.paste(draw_boxes(crop, inside, [label], min_side=0, masks=masks), (x, y + CAPTION))
        place = '{:.0f}, {:.0f}'.format(*one.centre)
        caption, font = shortened(one.label, f' {one.score:.2f}', 13, CROP - 6)
        ImageDraw.Draw(sheet).text((x + 2, y + 2), caption, 'white', font)
        ImageDraw.Draw(sheet).text(
            (x + 2, y + CROP), place, 'white', font, stroke_width=1, stroke_fill='black'
        )
    return sheet


def crop_of(scene: Scene, found: Detection, least_reach: int = 16) -> tuple[Window, Image.Image]:
    reach = max(0.7 * max(np.subtract(found.box[2:], found.box[:2])), least_reach)
    window = widened(np.tile(found.centre, 2), reach, scene.extent)
    return window, _shown(scene.read(window), scene)


def _shown(pixels: np.ndarray, scene: Scene) -> Image.Image:
    if scene.rule.logarithmic:
        return Image.fromarray(pixels[..., 0])
    if scene.rule.optical:
        return Image.fromarray(pixels[..., ::-1].astype(np.uint8))
    return Image.fromarray(np.sqrt(255 * pixels[..., 0]).astype(np.uint8))  # lifts the clutter
