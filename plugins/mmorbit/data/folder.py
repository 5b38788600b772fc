"""The files under a data folder, and which image a label means."""

import os
import re
import unicodedata
from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path, PureWindowsPath

from mmorbit.data.findings import Findings
from mmorbit.errors import MMOrbitError
from mmorbit.io.readers import IMAGE_SUFFIXES

SKIPPED_FOLDERS = ('__MACOSX', 'work_dirs')
MASK_FOLDER = re.compile(
    r'(.*[ _-])?(masks?|labels?|gt|annotations?|instances?|segmentations?(class|object)?)([ _-].*)?'
)
MASK_SUFFIX = re.compile(r'[_.-]mask$', re.IGNORECASE)
SPLIT_WORD = re.compile(r'(?<![a-z])(train(?:ing|val)?|val(?:id|idation)?|test(?:ing)?)(?![a-z])')


@dataclass(frozen=True)
class LabelOptions:
    """What a folder may not tell by itself."""

    format: str | None = None
    mask_ids: str | None = None
    class_field: str | None = None


class Folder:
    def __init__(self, root: Path, findings: Findings) -> None:
        if not root.is_dir():
            raise MMOrbitError(f'No folder at {root}. Check the path.')
        self.root, self.findings = root, findings
        self.files = list(walk(root))
        pictures = [path for path in self.files if path.suffix.lower() in IMAGE_SUFFIXES]
        self.masks = self._find_masks(pictures)
        self.images = sorted(set(pictures) - set(self.masks), key=str)
        self._by_stem = defaultdict(list)
        for image in self.images:
            self._by_stem[folded(image.stem)].append(image)
        # Where each split has its own 1.jpg, a missing one must not be taken from another split.
        self._splits_reuse_names = any(
            len(set(map(self.split_of, same))) > 1 for same in self._by_stem.values() if same[1:]
        )

    def with_suffix(self, *suffixes: str) -> list[Path]:
        return [path for path in self.files if path.suffix.lower() in suffixes]

    def folders_of(self, path: Path) -> tuple[str, ...]:
        return tuple(map(folded, path.parts[len(self.root.parts) : -1]))

    def split_of(self, path: Path) -> str:
        """The split that the innermost folder to name one puts `path` in."""
        return next(filter(None, map(split_named, reversed(self.folders_of(path)))), '')

    def matches(self, label: Path, name: str, split: str = '') -> list[Path]:
        """The images that best fit `name`, a path from any system with or without its suffix."""
        stated = PureWindowsPath(name.strip())
        stem = stated.stem if stated.suffix.lower() in IMAGE_SUFFIXES else stated.name
        candidates = self._by_stem.get(folded(stem)) or self._by_stem.get(folded(stated.name), [])
        if len(candidates) < 2 and not self._splits_reuse_names:
            return candidates
        named, near = set(map(folded, stated.parts[:-1])), set(self.folders_of(label))
        split = split or self.split_of(label)
        allowed = {'', split, *map(split_named, named)}
        candidates = [c for c in candidates if not split or self.split_of(c) in allowed]
        closeness = [
            (
                len(named & set(self.folders_of(image))),
                self.split_of(image) == split,
                len(near & set(self.folders_of(image))),
                image.name == stated.name,
                image.stem in (stated.stem, stated.name),
            )
            for image in candidates
        ]
        best = max(closeness, default=None)
        return [image for image, fit in zip(candidates, closeness, strict=True) if fit == best]

    def image_for(self, label: Path, *names: str | None, split: str = '') -> Path | None:
        """The image for the first of `names` that has one; otherwise a finding."""
        ambiguity = ''
        for name in filter(None, names):
            found = self.matches(label, name, split)
            if len(found) == 1:
                return found[0]
            ambiguity = (
                f'{name} could be {found[0]} or {found[1]}; rename one' if found else ambiguity
            )
        if ambiguity:
            raise ValueError(ambiguity)
        self.findings.warn('missing image', label, f'no image is named {names[0]}; labels left out')
        return None

    def _find_masks(self, pictures: list[Path]) -> list[Path]:
        """Named like masks and paired with images: a folder called with_mask holds none."""
        named = [
            path
            for path in pictures
            if MASK_SUFFIX.search(path.stem)
            or any(map(MASK_FOLDER.fullmatch, self.folders_of(path)))
        ]
        images = {folded(path.stem) for path in set(pictures) - set(named)}
        paired = {path.parent for path in named if folded(MASK_SUFFIX.sub('', path.stem)) in images}
        return [path for path in named if path.parent in paired]


def walk(
    root: Path, passed_over: Callable[[Path, str | OSError], None] = lambda *_: None
) -> Iterator[Path]:
    """The files that are not hidden, in a fixed order, following links but never in a circle."""

    def shown(folder: str, names: list[str], unwanted: tuple[str, ...] = ()) -> Iterator[str]:
        for name in sorted(names):
            if name[0] == '.' or name in unwanted:
                passed_over(Path(folder, name), 'hidden' if name[0] == '.' else 'never searched')
            else:
                yield name

    def unlisted(error: OSError) -> None:
        passed_over(Path(error.filename), error)

    visited: dict[str, str] = {}
    for folder, subfolders, names in os.walk(root, onerror=unlisted, followlinks=True):
        if (first := visited.setdefault(os.path.realpath(folder), folder)) != folder:
            passed_over(Path(folder), f'the same folder as {first}')
            subfolders.clear()
            continue
        subfolders[:] = list(shown(folder, subfolders, SKIPPED_FOLDERS))
        yield from (Path(folder, name) for name in shown(folder, names))


def folded(name: str) -> str:
    """macOS stores accents apart from their letters, and Windows ignores case."""
    return unicodedata.normalize('NFC', name).casefold()


def split_named(name: str) -> str:
    words = {word[0] for word in SPLIT_WORD.finditer(folded(name))}
    splits = {
        split for split in ('train', 'val', 'test') for word in words if word.startswith(split)
    }
    return splits.pop() if len(splits) == 1 else ''
