"""Detections as PNG masks, in the layout that `mmorbit check` reads."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
from PIL import Image, ImageColor

from mmorbit.errors import MMOrbitError
from mmorbit.inference.detections import Detection
from mmorbit.inference.inputs import MASKS
from mmorbit.inference.scene import Scene
from mmorbit.io.product import MAX_PICTURE_PIXELS
from mmorbit.ops.drawing import COLOURS
from mmorbit.output_folder import OutputFolder

CLASS_LIST = 'classes.txt'


def mask_files(out: OutputFolder, name: str) -> list[Path]:
    return [out.path / MASKS / kind / f'{name}.png' for kind in ('class', 'instance')]


def write_masks(
    out: OutputFolder, name: str, scene: Scene, found: Sequence[Detection], classes: Sequence[str]
) -> None:
    """Class numbers, and track ids or else ranks, all from 1. The better detection lies on top."""
    if scene.width * scene.height > MAX_PICTURE_PIXELS:
        raise MMOrbitError(f'{scene.name} is too large for a PNG mask. Leave out --masks.')
    kinds, ids = (np.zeros((scene.height, scene.width), kind) for kind in (np.uint8, np.uint16))
    for rank, one in reversed(list(enumerate(found, 1))):
        if mask := one.placed_mask:
            x1, y1, x2, y2 = mask.window
            kinds[y1:y2, x1:x2][mask.pixels] = classes.index(one.label) + 1
            ids[y1:y2, x1:x2][mask.pixels] = ((one.track or rank) - 1) % (2**16 - 1) + 1
    coloured = Image.fromarray(kinds)
    colours = ['black', *(COLOURS[number % len(COLOURS)] for number in range(len(classes)))]
    coloured.putpalette([value for colour in colours for value in ImageColor.getrgb(colour)])
    for path, picture in zip(mask_files(out, name), (coloured, Image.fromarray(ids)), strict=True):
        with out.writing(path) as scratch:
            picture.save(scratch, 'PNG')


def write_class_list(out: OutputFolder, classes: Sequence[str]) -> None:
    out.write(out.path / MASKS / CLASS_LIST, '\n'.join(['background', *classes, '']).encode())
