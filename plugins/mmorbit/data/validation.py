"""Carves validation images out of training, sharing neither pixels nor a source scene with it."""

import os
import re
from collections import Counter, defaultdict
from dataclasses import replace
from pathlib import Path

import numpy as np

from mmorbit.data.findings import Findings
from mmorbit.data.ground import are_named_for_other_times, have_one_footprint, overlaps
from mmorbit.data.naming import unpolarised
from mmorbit.data.probe import Probe
from mmorbit.data.splits import VALIDATION_SHARE
from mmorbit.structures import LabelledImage

ROBOFLOW_COPY = re.compile(r'(_[a-z]+)?\.rf\.\w+$')
# P0001__1024__0___512, scene_0_800_7200_8000, scene_x256_y512; longer numbers are dates.
TILE_PLACE = re.compile(r'(?<=.)(?:[_-]+[xyrc]?\d{1,5}){2,}$')
SHORTEST_DIVISIBLE_SCENE = 1024
SCENE_STRIP_SHARE = 0.15

Group = list[LabelledImage]


def carve_validation(
    images: list[LabelledImage], probes: dict[str, Probe], negatives: set[str], findings: Findings
) -> list[LabelledImage]:
    training = [image for image in images if image.split == 'train']
    labelled = [image for image in training if image.targets]
    if len(labelled) == 1:
        parts = _divide_scene(labelled[0], findings)
        return [part for image in images for part in (parts if image is labelled[0] else [image])]

    held_out = _choose(groups_of(training, probes, whole_scenes=True), probes, negatives)
    touching: set[str] = set()
    if labelled and not held_out:
        held_out = _choose(groups_of(training, probes, whole_scenes=False), probes, negatives)
        message = 'all training images seem to be of one scene or place, which validation shares'
        findings.warn('one scene', Path(labelled[0].file).parent, message)
        touching = _on_the_same_pass([image.file for image in training], held_out, probes)
        for file in sorted(touching):
            findings.warn('overlaps validation', file, 'covers the same ground; left out')
    return [
        replace(image, split='val') if image.split == 'train' and image.file in held_out else image
        for image in images
        if image.file not in touching
    ]


def groups_of(images: Group, probes: dict[str, Probe], whole_scenes: bool) -> list[Group]:
    """Copies of one image belong together and, with `whole_scenes`, so do tiles of one scene."""
    leaders: dict[object, object] = {}

    def leader(item: object) -> object:
        while (above := leaders.setdefault(item, item)) != item:
            leaders[item] = leaders[above]
            item = above
        return item

    files = [image.file for image in images]
    links: list[tuple[object, object]] = [*overlaps(files, files, probes)] if whole_scenes else []
    names = {file: (unpolarised(os.path.dirname(file)), Path(file).stem) for file in files}
    # Where folders use the same names, as in scene1/image.tif, a name holds only within its own.
    uses = Counter(stem for _, stem in set(names.values()))
    for file, (folder, stem) in names.items():
        source = unpolarised(ROBOFLOW_COPY.sub('', stem))
        source = TILE_PLACE.sub('', source) if whole_scenes else source
        links += [(file, probes[file].digest), (file, (folder, source))]
        if uses[stem] == 1:
            links.append((file, ('', source)))
    for one, other in links:
        leaders[leader(one)] = leader(other)
    groups = defaultdict(list)
    for image in images:
        groups[leader(image.file)].append(image)
    return list(groups.values())


def _on_the_same_pass(files: list[str], held_out: set[str], probes: dict[str, Probe]) -> set[str]:
    """Those that overlap the held-out ones, unless they are other acquisitions of the place."""
    return {
        file
        for file, other in overlaps(files, sorted(held_out), probes)
        if file not in held_out
        and not are_named_for_other_times(file, other)
        and not have_one_footprint(probes[file].footprint, probes[other].footprint)
    }


def _choose(groups: list[Group], probes: dict[str, Probe], negatives: set[str]) -> set[str]:
    """About a tenth of the images, in an order that names, formats and new images do not upset."""
    groups = [group for group in groups if any(image.file not in negatives for image in group)]
    groups.sort(key=lambda group: min(probes[image.file].digest for image in group))
    goal = max(1, round(VALIDATION_SHARE * sum(map(len, groups))))
    classes = [{t.label for image in group for t in image.targets} for group in groups]
    remaining = Counter(label for labels in classes for label in labels)
    chosen: set[str] = set()
    has_targets = False

    def take(index: int) -> bool:
        if any(remaining[label] == 1 for label in classes[index]):
            return False  # training needs the last images of a class more
        remaining.subtract(classes[index])
        chosen.update(image.file for image in groups[index])
        return bool(classes[index])

    for index, group in enumerate(groups):
        if len(chosen) + len(group) <= goal:
            has_targets |= take(index)
    for index in sorted(range(len(groups)), key=lambda index: len(groups[index])):
        if not has_targets and classes[index]:
            has_targets = take(index)
    return chosen if has_targets else set()


def _divide_scene(scene: LabelledImage, findings: Findings) -> Group:
    """With one labelled scene, the far end of it has to serve."""
    size = [scene.width, scene.height]
    if max(size) < SHORTEST_DIVISIBLE_SCENE or len(scene.targets) < 2:
        return [scene]
    axis = int(np.argmax(size))
    starts = np.sort([target.box[axis] for target in scene.targets])
    first_held_out = min(int(len(starts) * (1 - SCENE_STRIP_SHARE)), len(starts) - 1)
    cut = int(
        starts[first_held_out - 1 : first_held_out + 1].mean() / 2 + starts[first_held_out] / 2
    )
    if cut <= starts[0]:
        return [scene]
    near, far = [0, 0, *size], [0, 0, *size]
    near[axis + 2] = far[axis] = cut
    message = f'is the only labelled scene; validation takes {"xy"[axis]} from {cut} on'
    findings.warn('one scene', scene.file, message)
    return [
        replace(
            scene,
            split=split,
            region=(x1, y1, x2, y2),
            targets=tuple(t for t in scene.targets if (t.box[axis] >= cut) == (split == 'val')),
        )
        for split, (x1, y1, x2, y2) in (('train', near), ('val', far))
    ]
