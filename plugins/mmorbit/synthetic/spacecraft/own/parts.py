"""Parts files: YAML rules that say which triangles of a model are of which class."""

from collections.abc import Sequence
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Any

import numpy as np
import yaml

from mmorbit.errors import MMOrbitError
from mmorbit.structures import numbers
from mmorbit.synthetic.spacecraft.craft import UNLABELLED, Craft
from mmorbit.synthetic.spacecraft.own.nearness import group_by_nearness

NAMES, REGIONS = ('meshes', 'materials'), ('x', 'y', 'z', 'sphere')
KEYS = ('class', *NAMES, *REGIONS, 'gap')
DEFAULT_GAP, MIN_GAP = 0.03, 0.005
ROUNDING = 5e-4  # the preview's list gives three decimals
HIDDEN = 'hidden'  # the class of what is not to be drawn

Rule = dict[str, Any]


def label_parts(craft: Craft, path: Path) -> None:
    """Add the parts that the file's rules pick out. The first rule to match a triangle has it."""
    try:
        # The base loader keeps names such as 001 and no as they are written.
        rules = yaml.load(path.read_bytes(), yaml.BaseLoader)
    except yaml.YAMLError as error:
        cause = ' '.join(str(error).split())
        raise MMOrbitError(f'{path} is not valid YAML: {cause}') from error
    for number, rule in enumerate(rules if isinstance(rules, list) else [], 1):
        try:
            _apply(rule, craft)
        except (ValueError, TypeError) as error:
            raise MMOrbitError(f'{path}, rule {number}: {error}.') from error
    if not craft.labels:
        raise MMOrbitError(
            f'{path} names no part. List rules such as "- {{class: antenna, materials: dish}}".'
        )


def _apply(rule: Rule, craft: Craft) -> None:
    if not isinstance(rule, dict) or not isinstance(rule.get('class'), str) or not rule['class']:
        raise ValueError('it needs a class')
    if unknown := sorted(rule.keys() - set(KEYS)):
        raise ValueError(f'{unknown[0]!r} is not one of {", ".join(KEYS)}')
    if not rule.keys() & {*NAMES, *REGIONS}:
        raise ValueError('it needs meshes, materials or a region')
    chosen = np.flatnonzero(
        _named(rule, craft) & _inside(rule, craft) & (craft.parts == UNLABELLED)
    )
    if not len(chosen):
        raise ValueError('it matches nothing that earlier rules have left; see the preview')
    if rule['class'] == HIDDEN:
        craft.corners[chosen] = craft.corners[chosen, :1]  # no ray meets a point
        return
    groups = np.zeros(len(chosen), int)
    if 'gap' in rule or not rule.keys() & set(REGIONS):
        (gap,) = numbers([rule.get('gap', DEFAULT_GAP)])
        if gap < MIN_GAP:
            raise ValueError(f'gap must be at least {MIN_GAP}')
        groups = group_by_nearness(craft.corners[chosen], gap)
    for group in range(groups.max() + 1):
        craft.add_part(rule['class'].strip(), chosen[groups == group])


def _named(rule: Rule, craft: Craft) -> np.ndarray:
    matching = np.ones(len(craft.corners), bool)
    if 'meshes' in rule:
        matching &= _match(rule['meshes'], craft.piece_names, 'mesh')[craft.pieces]
    if 'materials' in rule:
        names = [(material.name,) for material in craft.materials]
        matching &= _match(rule['materials'], names, 'material')[craft.material_numbers]
    return matching


def _match(patterns: str | list[str], names: Sequence[Sequence[str]], kind: str) -> np.ndarray:
    matching = np.zeros(len(names), bool)
    for pattern in [patterns] if isinstance(patterns, str) else patterns:
        # Only * and ? are wild: real names have brackets in them.
        wild = str(pattern).casefold().replace('[', '[[]')
        found = [any(fnmatchcase(name.casefold(), wild) for name in some) for some in names]
        if not any(found):
            raise ValueError(f'no {kind} is named {pattern!r}; the preview lists the names')
        matching |= found
    return matching


def _inside(rule: Rule, craft: Craft) -> np.ndarray:
    """Triangles with all their corners in the rule's region."""
    inside = np.ones(craft.corners.shape[:2], bool)
    for axis, key in enumerate('xyz'):
        if key in rule:
            low, high = sorted(_values(rule, key, 'from', 'to'))
            inside &= (
                abs(craft.corners[..., axis] - (low + high) / 2) <= (high - low) / 2 + ROUNDING
            )
    if 'sphere' in rule:
        *centre, radius = _values(rule, 'sphere', 'x', 'y', 'z', 'radius')
        inside &= np.linalg.norm(craft.corners - centre, axis=2) <= radius
    return inside.min(axis=1)


def _values(rule: Rule, key: str, *meanings: str) -> tuple[float, ...]:
    if not isinstance(rule[key], list) or len(rule[key]) != len(meanings):
        raise ValueError(f'write {key} as [{", ".join(meanings)}]')
    return numbers(rule[key])
