import numpy as np
import pytest
from PIL import Image, ImageDraw

from mmorbit.ops import captions


def test_captions_of_neighbours_do_not_overlap():
    def lit(count):
        canvas = Image.new('RGB', (300, 300))
        writer = captions.Captions(canvas, 15)
        writer.pen.line = lambda *_: None
        for number in range(count):
            writer.write('ship 0.95', (140 + 3 * number, 140, 150 + 3 * number, 150), 'white')
        return np.count_nonzero(canvas)

    assert lit(12) == 12 * lit(1) > 0


@pytest.mark.parametrize('name', ['épave', 'судно', 'πλοίο', 'سفينة', '货船', '선박', 'जहाज़'])
def test_no_letter_is_drawn_as_a_box(name):
    text, font = captions.lettering(name, 15)

    def drawn(letter):
        ImageDraw.Draw(canvas := Image.new('L', (40, 40))).text((9, 9), letter, 255, font)
        return canvas.tobytes()

    assert text and drawn('\U0010fffd') not in map(drawn, text)
    assert text == name or name not in ('épave', 'судно', 'πλοίο')


def test_a_long_name_gives_way_to_its_score():
    text, font = captions.shortened('a very large crude carrier at anchor', ' 0.95', 13, 150)
    assert text.startswith('a very large') and text.endswith('.. 0.95')
    assert font.getlength(text) <= 150
