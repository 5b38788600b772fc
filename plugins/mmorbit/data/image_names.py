"""Finds an image by its name, in a time that does not grow with the number of its namesakes."""

import os
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterator, Sequence
from pathlib import Path, PureWindowsPath

from mmorbit.data.naming import folded, innermost_split
from mmorbit.io.naming import CO_POLARISED
from mmorbit.io.readers import IMAGE_SUFFIXES
from mmorbit.structures import SPLITS

Images = dict[Path, None]  # a set that keeps its order


class ImageNames:
    def __init__(
        self, folders_of: Callable[[Path], tuple[str, ...]], split_of: Callable[[Path], str]
    ) -> None:
        self._folders_of, self._split_of = folders_of, split_of
        self._named: dict[str, Images] = {}
        self._traits: dict[str, dict[Hashable, Images]] = {}
        self._splits_reuse_names = False

    def add(self, image: Path, stem: str) -> None:
        namesakes = self._named.setdefault(folded(stem), {})
        if namesakes and not self._splits_reuse_names:
            other = next(iter(namesakes))
            self._splits_reuse_names = self._split_of(other) != self._split_of(image)
        namesakes[image] = None

    def has(self, stem: str, as_own: bool = False) -> bool:
        first = next(iter(self._named.get(folded(stem), ())), None)
        return first is not None and (not as_own or folded(first.stem) == folded(stem))

    def matches(self, label: Path, name: str, split: str) -> Iterator[Path]:
        stated = PureWindowsPath(name.strip())
        stem = stated.stem if stated.suffix.lower() in IMAGE_SUFFIXES else stated.name
        key = folded(stem if self.has(stem) else stated.name)
        namesakes = self._named.get(key, {})
        if len(namesakes) < 1 + (not self._splits_reuse_names):
            return iter(namesakes)

        traits, split = self._traits_of(key), split or self._split_of(label)
        named = tuple(map(folded, stated.parts[:-1]))
        required = [namesakes]
        # Where each split has its own 1.jpg, a missing one must not be taken from another split.
        if split:
            allowed = (traits.get(('may be', one)) for one in (innermost_split(named), split))
            required = [next(filter(None, allowed), {})]
        beside = os.path.normpath(label.parent.joinpath(*stated.parts[:-1]))
        wishes: list[Sequence[Hashable]] = [
            *([[('in', beside)]] if named else []),
            *_places(named)[1:],
            [('split', split)],
            [('in', str(label.parent))],
            *_places(self._folders_of(label)),
            [('name', stated.name), ('stem', stem)],
            sorted(CO_POLARISED),
        ]
        for alike in wishes:
            for some in sorted(filter(None, map(traits.get, alike)), key=len):
                if any(_in_all([*required, some])):
                    required.append(some)
        return _in_all(required)

    def _traits_of(self, key: str) -> dict[Hashable, Images]:
        """For each thing that may be true of the images of one name, those that it is true of."""
        if key not in self._traits:
            traits = self._traits[key] = defaultdict(dict)
            for image in self._named[key]:
                split = self._split_of(image)
                own: list[Hashable] = [
                    ('in', str(image.parent)),
                    ('name', image.name),
                    ('stem', image.stem),
                ]
                own += [('split', split), *(('may be', s) for s in SPLITS if split in ('', s))]
                for alike in (own, *_places(self._folders_of(image))):
                    for trait in alike:
                        traits[trait][image] = None
        return self._traits[key]


def _places(folders: Sequence[str]) -> list[list[Hashable]]:
    """Folders by their depth from the top, by their depth from the file, and by name alone."""
    return [list(enumerate(folders)), list(enumerate(folders, -len(folders))), list(folders)]


def _in_all(sets: list[Images]) -> Iterator[Path]:
    return (image for image in min(sets, key=len) if all(image in one for one in sets))
