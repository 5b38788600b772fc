"""The classes of a set, by name."""

import re
from collections import Counter
from collections.abc import Collection
from dataclasses import replace

from mmorbit.data.findings import Findings
from mmorbit.data.naming import folded
from mmorbit.structures import LabelledImage

# As in the set of Dung, Chen and Chin (2021).
PART_COLOURS = {'#ff0000': 'solar_wing', '#00ff00': 'body', '#0000ff': 'antenna'}


def class_key(name: str) -> str:
    """Equal for names that differ only in case or spacing."""
    return re.sub(r'[\s_]', '', folded(name))


def unify_classes(
    images: list[LabelledImage], findings: Findings
) -> tuple[tuple[str, ...], list[LabelledImage]]:
    """Return the sorted classes, and the images with each class in its commonest spelling."""
    counts = Counter(target.label for image in images for target in image.targets)
    example = {target.label: image.file for image in images for target in image.targets}
    chosen: dict[str, str] = {}
    for label in sorted(counts, key=lambda label: (-counts[label], label)):
        name = chosen.setdefault(class_key(label), ' '.join(label.split()))
        # mmengine expands {{...}} even inside a config's strings.
        if not name or '{{' in name or re.search(r'[\x00-\x1f]', name):
            findings.error('class name', example[label], f'{label!r} cannot be a class; rename it')
        elif name != label:
            findings.warn('class spelling', example[label], f'{label!r} is counted as {name!r}')
    spelling = {label: chosen[class_key(label)] for label in counts}
    if any(label != name for label, name in spelling.items()):
        images = [
            replace(
                image, targets=tuple(replace(t, label=spelling[t.label]) for t in image.targets)
            )
            for image in images
        ]
    return tuple(sorted(chosen.values(), key=class_key)), images


def part_colours(found: Collection[str], known: Collection[str]) -> dict[str, str]:
    """What masks' unnamed colours mean to a model of spacecraft parts, if they are the usual."""
    usual = set(found) <= PART_COLOURS.keys() and set(PART_COLOURS.values()) <= set(known)
    return {colour: PART_COLOURS[colour] for colour in found} if usual else {}
