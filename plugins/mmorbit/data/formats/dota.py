"""DOTA text: four corners in pixels, a class name and a difficulty flag."""

import re
from collections.abc import Iterator
from pathlib import Path

from mmorbit.data.files import read_lines
from mmorbit.data.folder import Folder, LabelOptions
from mmorbit.data.formats.shapes import NUMBER, fields_of
from mmorbit.structures import Claim, Target

HEADER = re.compile(r'(imagesource|gsd|acquisition dates)\s*:', re.IGNORECASE)
SCORE = re.compile(r'[01]?\.\d+|[\d.]+[eE]-\d+|2\.0+')


def could_be(line: str) -> bool:
    fields = fields_of(line)
    has_corners = len(fields) > 8 and all(map(NUMBER.fullmatch, fields[:8]))
    named = has_corners and (len(fields) == 10 or not NUMBER.fullmatch(fields[8]))
    return bool(HEADER.match(line)) or named


def read(folder: Folder, files: list[Path], options: LabelOptions) -> Iterator[Claim]:
    for path in files:
        with folder.findings.reading(path):
            targets = []
            for number, line in read_lines(path):
                if not HEADER.match(line):
                    with folder.findings.reading(path, f'line {number}'):
                        targets.append(_target(fields_of(line)))
            if image := folder.image_for(path, path.stem):
                yield Claim(path, image, targets)


def _target(fields: list[str]) -> Target:
    corners, words = fields[:8], fields[8:]
    if not words:
        raise ValueError('needs eight coordinates and a class name')
    if NUMBER.fullmatch(words[0]) and not re.fullmatch(r'\d+( [012])?', ' '.join(words)):
        raise ValueError('needs eight coordinates, a class name and a difficulty, in that order')
    words[1:] = [word for word in words[1:] if not SCORE.fullmatch(word)]
    if len(words) > 1 and re.fullmatch(r'\d+', words[-1]):
        words.pop()
    return Target.outlined(' '.join(words), [corners])
