"""Text on pictures: in a font that has its letters, and where it hides no other text."""

from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from pathlib import Path
from string import digits

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from mmorbit.structures import Box

Font = ImageFont.FreeTypeFont | ImageFont.ImageFont
STROKE = 2
MAX_ROWS = 8  # how far above or below its box a caption may go


def lettering(text: str, size: int) -> tuple[str, Font]:
    """The text and a font that has all its letters; if none is installed, in Latin letters."""
    if not text.isascii():
        from anyascii import anyascii

        if file := _font_with(frozenset(text + digits)):
            return text, _font(file, size)
        text = anyascii(text)
    return text, _font(None, size)


def shortened(name: str, ending: str, size: int, width: float) -> tuple[str, Font]:
    """As `lettering` of both, with as much of `name` as fits in `width`."""
    text, font = lettering(name + ending, size)
    name = text.removesuffix(ending)
    while font.getlength(text) > width and name:
        name = name[:-1]
        text = f'{name}..{ending}'
    return text, font


class Captions:
    """Those written first get the places next to their boxes."""

    def __init__(self, canvas: Image.Image, size: int) -> None:
        self.pen, self.size = ImageDraw.Draw(canvas), size
        self.taken = np.zeros((canvas.height, canvas.width), bool)

    def write(self, caption: str, box: Box, colour: str) -> None:
        """A caption away from its box gets a line to it. One with no room nearby is left out."""
        text, font = lettering(caption, self.size)
        left, top, right, bottom = map(round, font.getbbox(text, stroke_width=STROKE))
        width, height = right - left, bottom - top
        for row, x, y in self._places(box, width, height):
            if not (area := self.taken[y : y + height, x : x + width]).any():
                area[:] = True
                if row:
                    middle, above = (box[0] + box[2]) / 2, y < box[1]
                    start = (np.clip(middle, x, x + width), y + height * above)
                    self.pen.line([start, (middle, box[1] if above else box[3])], colour)
                corner = (x - left, y - top)
                self.pen.text(corner, text, colour, font, stroke_width=STROKE, stroke_fill='black')
                return

    def _places(self, box: Box, width: int, height: int) -> Iterator[tuple[int, int, int]]:
        x1, y1, x2, y2 = map(round, box)
        bottom, right = np.maximum(np.subtract(self.taken.shape, (height, width)), 0).tolist()
        for row in range(MAX_ROWS):
            for y in (y1 - height * (row + 1), y2 + 1 + height * row):
                for x in (x1, x2 - width) if 0 <= y <= bottom else ():
                    yield row, min(max(x, 0), right), y
        yield 0, min(max(x1, 0), right), min(max(y1, 0), bottom)  # within a box that fills the view


@cache
def _font(file: str | None, size: int) -> Font:
    return ImageFont.truetype(file, size) if file else ImageFont.load_default(size)


@cache
def _font_with(letters: frozenset[str]) -> str | None:
    from matplotlib.ft2font import FT2Font

    for file in _font_files():
        with suppress(OSError, RuntimeError):  # FreeType cannot read every file
            face = FT2Font(file)
            if face.scalable and all(face.get_char_index(ord(letter)) for letter in letters):
                return file
    return None


@cache
def _font_files() -> list[str]:
    """Matplotlib's own font, and then the system's but for one that has only boxes."""
    from matplotlib import get_data_path
    from matplotlib.font_manager import findSystemFonts

    installed = [file for file in findSystemFonts() if 'lastresort' not in file.lower()]
    own = Path(get_data_path(), 'fonts/ttf/DejaVuSans.ttf')
    return [str(own), *sorted(installed, key=lambda file: (len(Path(file).name), file))]
