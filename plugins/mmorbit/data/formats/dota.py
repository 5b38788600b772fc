"""DOTA text: four corners in pixels, a class name and a difficulty flag."""

import re
from collections.abc import Iterator
from pathlib import Path

from mmorbit.data.files import read_lines
from mmorbit.data.folder import Folder, LabelOptions
from mmorbit.structures import Claim, Target

HEADER = re.compile(r'(imagesource|gsd|acquisition dates)\s*:', re.IGNORECASE)


def could_be(line: str) -> bool:
    """A YOLO line is all numbers, and never ten of them."""
    fields = line.split()
    named = len(fields) > 8 and not re.fullmatch(r'[\d.eE+-]+', fields[8])
    return bool(HEADER.match(line)) or named or len(fields) == 10


def read(folder: Folder, files: list[Path], options: LabelOptions) -> Iterator[Claim]:
    for path in files:
        with folder.findings.reading(path):
            targets = []
            for number, line in read_lines(path):
                if not HEADER.match(line):
                    with folder.findings.reading(path, f'line {number}'):
                        targets.append(_target(line.split()))
            if image := folder.image_for(path, path.stem):
                yield Claim(path, image, targets)


def _target(fields: list[str]) -> Target:
    corners, words = fields[:8], fields[8:]
    if not words:
        raise ValueError('needs eight coordinates and a class name')
    if len(words) > 1 and words[-1].isdigit():
        words.pop()
    return Target.outlined(' '.join(words), [corners])
