"""Holds what a label file says against the image itself."""

from collections.abc import Sequence
from dataclasses import replace

from mmorbit.data.findings import Findings
from mmorbit.data.probe import Probe
from mmorbit.structures import Claim, LabelledImage, Target

QUARTER_TURNS = (5, 6, 7, 8)  # EXIF orientations that swap width and height
OVERHANG = 1.0  # pixels; rounding, or counting from 1, accounts for this much
DECIMALS = 2  # so that a box is the same whichever format carried it


def reconcile(claim: Claim, probe: Probe, findings: Findings) -> LabelledImage | None:
    if probe.error:
        findings.warn('unreadable image', claim.image, f'left out. {probe.error}')
        return None
    for note in probe.notes:
        findings.warn('image note', claim.image, note)
    size, upright = (probe.width, probe.height), True
    if probe.exif_orientation in range(2, 9):
        turned = probe.exif_orientation in QUARTER_TURNS
        if turned and claim.size == size[::-1] != size:
            size, upright = claim.size, False
        view = 'as displayed, with it' if upright else 'as stored, without it, to fit their size'
        findings.warn('EXIF rotation', claim.image, f'has a rotation; its labels are read {view}')
    if claim.size not in (None, size):
        message = f'{claim.source.name} says {claim.size}, but the image is {size}; left out'
        findings.warn('size mismatch', claim.image, message)
        return None

    if not claim.relative and _are_fractions(claim.targets):
        message = 'coordinates must be pixels, and these look like fractions of the image'
        findings.error('bad label', claim.source, message)
        return None

    targets = []
    for target in claim.targets:
        target = _in_pixels(target, size if claim.relative else (1, 1))
        x1, y1, x2, y2 = target.box
        inside = (max(x1, 0), max(y1, 0), min(x2, size[0]), min(y2, size[1]))
        what = f'{target.label} at ({x1:g}, {y1:g}, {x2:g}, {y2:g}) in {claim.image.name}'
        if x2 <= x1 or y2 <= y1:
            findings.warn('empty box', claim.source, f'{what} has no area; left out')
        elif inside[2] <= inside[0] or inside[3] <= inside[1]:
            findings.warn('box outside image', claim.source, f'{what} is outside it; left out')
        else:
            if max(-x1, -y1, x2 - size[0], y2 - size[1]) > OVERHANG:
                findings.warn('box outside image', claim.source, f'{what} overhangs it; clipped')
            targets.append(replace(target, box=inside))
    return LabelledImage(str(claim.image), *size, tuple(targets), claim.split or 'train', upright)


def _are_fractions(targets: Sequence[Target]) -> bool:
    values = [value for target in targets for value in target.box]
    return all(-0.5 < value < 1.5 for value in values) and any(value % 1 for value in values)


def _in_pixels(target: Target, scale: tuple[int, int]) -> Target:
    def scaled(values: tuple[float, ...]) -> tuple[float, ...]:
        return tuple(round(value * scale[i % 2], DECIMALS) for i, value in enumerate(values))

    x1, y1, x2, y2 = scaled(target.box)
    return replace(target, box=(x1, y1, x2, y2), outline=tuple(map(scaled, target.outline)))
