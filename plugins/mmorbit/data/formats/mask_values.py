"""The values in a set of masks: whole numbers, or colours as 0xRRGGBB."""

from collections import Counter
from collections.abc import Collection
from pathlib import Path

import numpy as np

from mmorbit.data.folder import Folder
from mmorbit.io.readers import read_ids

GREY = 0x010101
MIN_INNER_SHARE = 0.5  # of a value's pixels, those inside a patch of it; blends lie along edges
MIN_BLENDS = 8


class MaskValues:
    """If any mask is `in_colour`, grey counts as a colour in them all. `used` leaves out 0.

    With `sharpen`, the blends along smoothed edges become the nearest true value.
    """

    def __init__(
        self, folder: Folder, files: list[Path], colours: Collection[int], sharpen: bool
    ) -> None:
        self._palette_ids = not colours
        counts = {}
        for path in files:
            with folder.findings.reading(path):
                ids, is_colour = read_ids(path, self._palette_ids)
                inner = (ids[1:, 1:] == ids[:-1, 1:]) & (ids[1:, 1:] == ids[1:, :-1])
                counts[path] = is_colour, _counted(ids), _counted(ids[1:, 1:][inner])
        greys = {value * GREY for _, every, _ in counts.values() for value in every} - {0}
        self.in_colour = any(one[0] for one in counts.values()) or bool(greys & set(colours))

        self.of_file: dict[Path, set[int]] = {}
        pixels, inside = Counter[int](), Counter[int]()
        for path, (is_colour, every, some) in counts.items():
            scale = GREY if self.in_colour and not is_colour else 1
            pixels.update({value * scale: count for value, count in every.items()})
            inside.update({value * scale: count for value, count in some.items()})
            self.of_file[path] = {value * scale for value in every}
        solid = {value for value in pixels if inside[value] >= MIN_INNER_SHARE * pixels[value]}
        solid |= {0, *(colours if self.in_colour else ())}
        blends = sorted(pixels.keys() - solid)
        self._nearest: dict[int, int] = {}
        if sharpen and len(blends) > max(MIN_BLENDS, 2 * len(solid)) and 1 < len(solid) < 256:
            self._nearest = self._nearest_of(blends, sorted(solid))
            message = f'{len(blends)} values along edges are taken for the nearest of the others'
            folder.findings.warn('smoothed masks', files[0].parent, message)
            for path, values in self.of_file.items():
                self.of_file[path] = {self._nearest.get(value, value) for value in values}
        self.used = set[int]().union(*self.of_file.values()) - {0}

    def read(self, path: Path) -> np.ndarray:
        ids, is_colour = read_ids(path, self._palette_ids)
        ids = ids * GREY if self.in_colour and not is_colour else ids
        if not self._nearest:
            return ids
        present = np.unique(ids)
        nearest = np.array([self._nearest.get(value, value) for value in present.tolist()])
        return nearest[np.searchsorted(present, ids)]

    def _nearest_of(self, blends: list[int], solid: list[int]) -> dict[int, int]:
        from scipy.spatial import KDTree

        def points(values: list[int]) -> np.ndarray:
            column = np.array(values)[:, None]
            return column >> np.array([16, 8, 0]) & 255 if self.in_colour else column

        _, closest = KDTree(points(solid)).query(points(blends))
        return {blend: solid[number] for blend, number in zip(blends, closest, strict=True)}


def _counted(ids: np.ndarray) -> dict[int, int]:
    values, counts = np.unique(ids, return_counts=True)
    return dict(zip(values.tolist(), counts.tolist(), strict=True))
