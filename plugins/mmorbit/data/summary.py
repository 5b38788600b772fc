"""What `mmorbit check` reports."""

import os
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np

from mmorbit.data.findings import Finding
from mmorbit.data.fitting.framing import boxes_at_input, fit_input_size, window_side
from mmorbit.data.index import DatasetIndex
from mmorbit.io.radiometry import Rule
from mmorbit.ops.anchors import PAPER_LAYOUT, coverage, fit_layout
from mmorbit.structures import SPLITS

PERCENTILES = (0, 5, 50, 95, 100)


def check_trainable(index: DatasetIndex) -> None:
    """Add the findings that matter for training only."""
    trained = {t.label for image in index.split('train') for t in image.targets if not t.crowd}
    if index.findings.errors:
        return
    if not trained:
        index.findings.error('too little data', index.root, 'no training image has a target')
    elif all(target.crowd for image in index.split('val') for target in image.targets):
        message = 'no target can be spared for validation; label more images'
        index.findings.error('too little data', index.root, message)
    for name in sorted(set(index.classes) - trained) if trained else ():
        index.findings.warn('class not in training', index.root, f'{name!r} cannot be learnt')


def summarize(index: DatasetIndex, rule: Rule) -> dict[str, Any]:
    """Plain values, ready for JSON."""
    splits = {}
    for name in SPLITS:
        if images := index.split(name):
            counts = Counter(target.label for image in images for target in image.targets)
            splits[name] = {
                'images': len(images),
                'empty_images': sum(not image.targets for image in images),
                'carved_from_training': name == 'val' and name not in index.own_splits,
                'targets': {label: counts[label] for label in index.classes},
            }
    return {
        'folder': str(index.root),
        'folders': list(map(str, index.roots)),
        'trainable': not index.findings.errors,
        'format': index.format,
        'imagery': asdict(rule),
        'reading': _reading(rule),
        'classes': list(index.classes),
        'splits': splits,
        **_sizes_and_anchors(index),
        'findings': [asdict(finding) for finding in index.findings],
    }


def refusal(root: Path, error: Exception) -> dict[str, Any]:
    """The summary of a folder that could not be read at all."""
    finding = Finding('error', 'unreadable folder', str(root), str(error))
    return {'folder': str(root.absolute()), 'trainable': False, 'findings': [asdict(finding)]}


def short_summary(index: DatasetIndex, rule: Rule) -> str:
    """The counts, and one line for each kind of finding."""
    counts = ', '.join(f'{len(index.split(name))} {name}' for name in SPLITS if index.split(name))
    lines = [
        f'Data: {counts} images; {index.format} labels; {_reading(rule)}.',
        f'Classes: {", ".join(index.classes)}',
    ]
    kinds = defaultdict(list)
    for finding in index.findings:
        kinds[finding.kind].append(finding)
    for kind, (first, *others) in kinds.items():
        example = f'{first.file}: {first.message}'.replace(common_folder(index.roots), '')
        lines.append(
            f'Warning, {1 + len(others)} x {kind}{", such as" if others else ":"} {example}'
        )
    if len(index.findings) > len(kinds):
        lines.append('mmorbit check lists them all.')
    return '\n'.join(lines)


def common_folder(roots: Sequence[str | Path]) -> str:
    """The start that their files' paths share, and that messages can do without."""
    return os.path.commonpath(roots) + os.sep


def _reading(rule: Rule) -> str:
    return 'images used as they are' if rule.optical else 'SAR, with its gain set from the clutter'


def _sizes_and_anchors(index: DatasetIndex) -> dict[str, Any]:
    images = index.split('train')
    boxes = np.array([t.box for image in images for t in image.targets if not t.crowd])
    if not len(boxes):
        return {'box_sizes': None, 'anchors': None}
    sides: np.ndarray = boxes[:, 2:] - boxes[:, :2]  # inline, it takes mypy a minute
    spread = np.percentile(sides, np.array(PERCENTILES), axis=0).round(1).T.tolist()
    size = fit_input_size(images)
    fitted = fit_layout(boxes_at_input(images, size), size)
    return {
        'box_sizes': {'percentiles': list(PERCENTILES), 'width': spread[0], 'height': spread[1]},
        'anchors': {
            name: {
                'input_size': layout.input_size,
                'window': window_side(images, layout.input_size),
                'maps': list(layout.maps),
                'coverage': coverage(boxes_at_input(images, layout.input_size), layout),
            }
            for name, layout in (('paper', PAPER_LAYOUT), ('fitted', fitted))
        },
    }
