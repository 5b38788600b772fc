"""The files under a data folder, and which image a label means."""

import os
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from mmorbit.data import copies
from mmorbit.data.files import read_lines, read_yaml
from mmorbit.data.findings import Findings
from mmorbit.data.image_names import ImageNames
from mmorbit.data.naming import folded, innermost_split, unpolarised
from mmorbit.errors import MMOrbitError
from mmorbit.io.naming import acquisitions
from mmorbit.io.readers import IMAGE_SUFFIXES

SKIPPED_FOLDERS = ('__MACOSX', 'work_dirs')
NOT_SEARCHED = '.not-searched'  # a file that keeps its folder out of a search from above
MASK_FOLDER = re.compile(
    r'(.*[ _-])?(masks?|labels?|gt|annotations?|instances?|segmentations?(class|object)?(png)?)'
    r'([ _-].*)?'
)
MASK_SUFFIX = re.compile(r'[_.-]mask$', re.IGNORECASE)
DATA_SETTING = re.compile(rb'^\W*(names|train|val|test)\W*[:=]', re.MULTILINE)


@dataclass(frozen=True)
class LabelOptions:
    """What a folder may not tell by itself. `band` chooses among a scene's files."""

    format: str | None = None
    mask_ids: str | None = None
    class_field: str | None = None
    unlabelled: str | None = None
    band: str | None = None
    fold: str | None = None


NOTHING_TOLD = LabelOptions()


class Folder:
    """`scene_files` gives each image all the files of its scene, the wanted one first."""

    def __init__(
        self, root: Path, findings: Findings, options: LabelOptions = NOTHING_TOLD
    ) -> None:
        if not root.is_dir():
            raise MMOrbitError(f'No folder at {root}. Check the path.')
        self.root, self.findings = root, findings
        files = copies.one_style(root, list(walk(root)), options.format, findings)
        self.files = copies.without_drawings(root, files)
        pictures = self.with_suffix(*IMAGE_SUFFIXES)
        self.masks = self._find_masks(pictures)
        images = sorted(set(pictures) - set(self.masks), key=str)
        originals = copies.originals_of(images)
        self.images = [image for image in images if image not in originals]
        self._splits = {
            original: split
            for copy, original in sorted(originals.items(), reverse=True)  # test comes last
            if (split := innermost_split(self.folders_of(copy)))
        }
        groups = acquisitions(self.images, options.band)
        self.scene_files = {image: group for group in groups for image in group}
        self._names = ImageNames(self.folders_of, self.split_of)
        for image in self.images:
            self._names.add(image, image.stem)
        for image, *_ in groups:  # a.xml labels a_VV.tif, unless there is an a.tif
            if not self._names.has(stem := unpolarised(image.stem), as_own=True):
                self._names.add(image, stem)

    def with_suffix(self, *suffixes: str) -> list[Path]:
        return [path for path in self.files if path.suffix.lower() in suffixes]

    def folders_of(self, path: Path) -> tuple[str, ...]:
        return tuple(map(folded, path.parts[len(self.root.parts) : -1]))

    def split_of(self, path: Path) -> str:
        """The split that the innermost folder to name one puts `path`, or a copy of it, in."""
        return innermost_split(self.folders_of(path)) or self._splits.get(path, '')

    @cached_property
    def settings(self) -> dict[Path, dict[str, Any]]:
        """What the files like Ultralytics' data.yaml and Darknet's obj.data say."""
        found = {}
        for path in self.with_suffix('.yaml', '.yml', '.data'):
            with self.findings.reading(path):
                if path.name == 'data.yaml' and not path.stat().st_size:
                    raise ValueError('is empty; it should name the classes and the splits')
                with path.open('rb') as file:
                    if not DATA_SETTING.search(file.read(2**20).replace(b'\0', b'')):
                        continue
                if path.suffix.lower() == '.data':
                    pairs = (line.partition('=') for _, line in read_lines(path))
                    found[path] = {key.strip(): value.strip() for key, _, value in pairs}
                    found[path].pop('names', None)  # it names a file
                elif isinstance(content := read_yaml(path), dict):
                    found[path] = content
        return found

    def has_image(self, name: str) -> bool:
        return self._names.has(name)

    def matches(self, label: Path, name: str, split: str = '') -> Iterator[Path]:
        """The images that best fit `name`, a path from any system with or without its suffix."""
        return self._names.matches(label, name, split)

    def find_image(self, label: Path, *names: str | None, split: str = '') -> Path | None:
        """The image for the first of `names` that has just one."""
        ambiguity = ''
        for name in filter(None, names):
            found = self.matches(label, name, split)
            first, second = next(found, None), next(found, None)
            if second:
                ambiguity = f'{name} could be {first} or {second}; rename one'
            elif first:
                return first
        if ambiguity:
            raise ValueError(ambiguity)
        return None

    def image_for(self, label: Path, *names: str | None, split: str = '') -> Path | None:
        """As `find_image`, with a finding if there is none."""
        if not (image := self.find_image(label, *names, split=split)):
            message = f'no image is named {names[0]}; labels left out'
            self.findings.warn('missing image', label, message)
        return image

    def _find_masks(self, pictures: list[Path]) -> list[Path]:
        """Named like masks and paired with images: a folder called with_mask holds none."""
        named = [
            path
            for path in pictures
            if MASK_SUFFIX.search(path.stem)
            or any(map(MASK_FOLDER.fullmatch, self.folders_of(path)))
        ]
        images = {unpolarised(path.stem) for path in set(pictures) - set(named)}
        paired = {
            path.parent for path in named if unpolarised(MASK_SUFFIX.sub('', path.stem)) in images
        }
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
        if NOT_SEARCHED in names and Path(folder) != root:
            passed_over(Path(folder), 'never searched')
            subfolders.clear()
            continue
        subfolders[:] = list(shown(folder, subfolders, SKIPPED_FOLDERS))
        yield from (Path(folder, name) for name in shown(folder, names))
