"""Images and targets that appear more than once."""

from functools import cache
from itertools import combinations
from pathlib import Path

import numpy as np
import shapely

from mmorbit.data.findings import Findings
from mmorbit.data.ground import are_named_for_other_times, overlaps
from mmorbit.data.probe import Probe
from mmorbit.io.readers import open_product
from mmorbit.structures import SPLITS, LabelledImage


def leave_out_leaks(
    images: list[LabelledImage], probes: dict[str, Probe], findings: Findings
) -> list[LabelledImage]:
    """What is in two splits stays only in the more held-out one."""
    return _without_shared_targets(_without_duplicates(images, probes, findings), probes, findings)


def _without_duplicates(
    images: list[LabelledImage], probes: dict[str, Probe], findings: Findings
) -> list[LabelledImage]:
    holders: dict[bytes, LabelledImage] = {}
    for image in sorted(images, key=lambda image: SPLITS.index(image.split)):
        holders[probes[image.file].digest] = image
    kept: dict[object, LabelledImage] = {}
    for image in images:
        holder = holders[digest := probes[image.file].digest]
        if holder.split != image.split and not (image.region and holder.region):
            message = (
                f'has the pixels of {holder.file} in {holder.split}; left out of {image.split}'
            )
            findings.warn('duplicate across splits', image.file, message)
            continue
        key = (digest, Path(image.file).name, image.targets, image.region)
        if (first := kept.setdefault(key, image)).file != image.file:
            findings.warn('copy', image.file, f'is a copy of {first.file}; counted once')
    return list(kept.values())


def _without_shared_targets(
    images: list[LabelledImage], probes: dict[str, Probe], findings: Findings
) -> list[LabelledImage]:
    """Rasters that overlap leak if one target is in both. On another date it is another target."""
    splits = {split: {one.file: one for one in images if one.split == split} for split in SPLITS}

    @cache
    def on_ground(split: str, file: str) -> shapely.STRtree:
        boxes = np.reshape([target.box for target in splits[split][file].targets], (-1, 4))
        with open_product(file) as product:
            assert product.georeference
            shapes = shapely.transform(shapely.box(*boxes.T), product.georeference.to_world)
        return shapely.STRtree(shapes)

    leaking: dict[tuple[str, str], str] = {}
    near: dict[tuple[str, str], str] = {}
    for split, held_out in reversed(list(combinations(SPLITS, 2))):
        for file, other in overlaps(list(splits[split]), list(splits[held_out]), probes):
            if (split, file) in leaking or (held_out, other) in leaking:
                continue
            near.setdefault((split, file), f'{other} in {held_out}')
            if (
                splits[split][file].targets
                and splits[held_out][other].targets
                and not are_named_for_other_times(file, other)
                and on_ground(split, file)
                .query(on_ground(held_out, other).geometries, 'intersects')
                .size
            ):
                leaking[split, file] = f'{other} in {held_out}'
    for (split, file), where in near.items():
        if leak := leaking.get((split, file)):
            message = f'shares ground and a target with {leak}; left out of {split}'
            findings.warn('overlap across splits', file, message)
        else:
            findings.warn('shared place', file, f'shares ground with {where}, but no target; kept')
    return [image for image in images if (image.split, image.file) not in leaking]
