"""Which georeferenced images show the same ground, and whether at the same time."""

import os
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import shapely

from mmorbit.data.naming import are_other_times, time_named
from mmorbit.data.probe import Probe

SAME_FOOTPRINT = 0.9


def overlaps(
    some: Sequence[str], others: Sequence[str], probes: dict[str, Probe]
) -> list[tuple[str, str]]:
    """The pairs of one of `some` and another of `others` that cover some of the same ground."""
    some, others = (
        [file for file in files if probes[file].footprint is not None] for files in (some, others)
    )
    if not some or not others:
        return []
    # Shrunk by about a centimetre, so that tiles which only abut do not count.
    these, those = (
        shapely.buffer(shapely.polygons([probes[file].footprint for file in files]), -1e-7)
        for files in (some, others)
    )
    pairs = shapely.STRtree(those).query(these, 'intersects').T
    return [(some[a], others[b]) for a, b in pairs if some[a] != others[b]]


def have_one_footprint(one: np.ndarray | None, other: np.ndarray | None) -> bool:
    """Tiles of a scene differ in their footprints; a place's acquisitions often do not."""
    first, second = shapely.make_valid(shapely.polygons([one, other]))
    return (first & second).area > SAME_FOOTPRINT * max(first.area, second.area)


def are_named_for_other_times(one: str, other: str) -> bool:
    shared = len(Path(os.path.commonpath([one, other])).parts)
    return are_other_times(*(time_named(*Path(file).parts[shared:]) for file in (one, other)))
