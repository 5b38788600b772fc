"""The files that say which images are in which split."""

import os
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import takewhile
from pathlib import Path, PureWindowsPath
from typing import Any

from mmorbit.data.files import read_json, read_lines
from mmorbit.data.folder import Folder
from mmorbit.data.naming import SPLIT_WORD, folded, split_named
from mmorbit.io.readers import IMAGE_SUFFIXES
from mmorbit.structures import SPLITS

LIST_SUFFIXES = ('.txt', '.csv', '.tsv', '.lst', '.list')
IMAGE_SUFFIX = '|'.join(map(re.escape, IMAGE_SUFFIXES))
AFTER_AN_IMAGE = re.compile(rf'({IMAGE_SUFFIX})\s+', re.IGNORECASE)
LABEL_SUFFIX = re.compile(r'\.(txt|xml|json|geojson)$', re.IGNORECASE)
FIELD = re.compile(r"""\s*(?:"([^"]*)"|'([^']*)'|([^,;\t|]+))""")
SPLIT_COLUMN = re.compile(r'(^|[,;\t])\W*(split|subset|set|partition)\W*($|[,;\t])', re.IGNORECASE)
LABEL_LINE = re.compile(r'([-+\d.,e]+\s+){4}')
NO_PATHS = ('', 'true', 'false', 'null', 'none', '~')

Listing = tuple[Path, str, list[str]]  # a file, the word for a split, and the lines for that


class SplitLists:
    """Settings such as data.yaml come first, then lists such as test.txt, then ship_test.txt.

    `unfound` has the files that set aside images of which none can be found, and the cause.
    """

    def __init__(self, folder: Folder) -> None:
        self.folder = folder
        self.unfound: list[tuple[Path, str]] = []
        self._images: dict[Path, set[str]] = {}
        self._folders: dict[Path, str] = {}
        self._files = [
            path for path in folder.with_suffix(*LIST_SUFFIXES) if not folder.has_image(path.stem)
        ]
        told = list(self._in_settings())
        taken = {path for path, _, _ in told}
        named = [path for path in self._files if path not in taken and split_named(path.stem)]
        # Pascal VOC keeps lists for its other tasks beside Main.
        named = [path for path in named if path.parent.name == 'Main'] or named
        plain = [path for path in named if SPLIT_WORD.fullmatch(folded(path.stem))]
        self._take(told)
        self._take([*self._read(plain), *self._in_tables()])
        self._take(self._read(path for path in named if path not in plain), certain=False)
        trained = ('train' in splits for splits in self._images.values())
        self.name_training = any(trained) or 'train' in self._folders.values()

    def splits_of(self, image: Path) -> set[str]:
        """Naming one polarisation of a scene names them all."""
        files = (image, *self.folder.scene_files[image])
        return next(filter(None, map(self._images.get, files)), set())

    def split_by_folder(self, image: Path) -> str:
        above = image.parents if self._folders else ()
        return next(filter(None, map(self._folders.get, above)), '')

    def _take(self, listings: Iterable[Listing], certain: bool = True) -> None:
        """Lists that are not `certain` to be lists count only for the images that they name."""
        found: dict[Path, set[str]] = defaultdict(set)
        sources: dict[str, Path] = {}
        for path, word, lines in sorted(listings, key=lambda listing: _is_both(listing[1])):
            with self.folder.findings.reading(path):
                split = split_named(word)
                images = [self._images_in(path, line, split) for line in lines]
                for image in (image for some in images for image in some):
                    is_taken = _is_both(word) and 'val' in found.get(image, ())
                    if image not in self._images and not is_taken:
                        found[image].add(split)
                        sources[split] = path
                missing = [line for line, some in zip(lines, images, strict=True) if not some]
                for line in missing if certain else ():
                    self.folder.findings.warn('missing image', path, f'no image is named {line}')
                if certain and missing and not any(images) and split != 'train':
                    self.unfound.append((path, f'no image is named {missing[0]}, or as the rest'))
        if not certain and 2 * sum(len(splits) > 1 for splits in found.values()) > len(found):
            message = 'the lists disagree, as folds do; name those to use train.txt and val.txt'
            self.folder.findings.error('split not found', next(iter(sources.values())), message)
        # Alone, a name such as hard_to_train.txt is too weak to leave all other images out.
        if certain or self._images or set(sources) != {'train'}:
            self._images |= found

    def _read(self, paths: Iterable[Path]) -> Iterator[Listing]:
        for path in paths:
            with self.folder.findings.reading(path):
                yield path, folded(path.stem), self._lines(path)

    def _lines(self, path: Path) -> list[str]:
        """But for a table's heading, and the labels of a missing image such as test_01.jpg."""
        lines = [line for _, line in read_lines(path) if not LABEL_LINE.match(line)]
        is_table = len(lines) > 1 and path.suffix.lower() in ('.csv', '.tsv')
        return lines[is_table and not self._images_in(path, lines[0], '') :]

    def _images_in(self, path: Path, line: str, split: str) -> list[Path]:
        """A line may quote its path, give the label file's in its place, or have more columns."""
        if image := self.folder.find_image(path, line, split=split):
            return [image]
        fields = _fields(AFTER_AN_IMAGE.sub(r'\1\t', line))
        names = list(filter(_is_image, fields))
        if not names and fields:
            names = [LABEL_SUFFIX.sub('', re.sub(r'\s+(-?[01]|\S*[/.]\S*)$', '', fields[0]))]
        return [one for name in names if (one := self.folder.find_image(path, name, split=split))]

    def _in_tables(self) -> Iterator[Listing]:
        """A table with a column for the split, or JSON with a list for each."""
        for path in self._files:
            called_so = 'split' in folded(path.stem) and not split_named(path.stem)
            if not called_so and path.suffix.lower() not in ('.csv', '.tsv'):
                continue
            lines: dict[str, list[str]] = defaultdict(list)
            with self.folder.findings.reading(path) if called_so else suppress(ValueError, OSError):
                rows = [line for _, line in read_lines(path)]
                for row in rows if called_so or SPLIT_COLUMN.search(''.join(rows[:1])) else ():
                    fields = row.rsplit(maxsplit=1) if len(_fields(row)) < 2 else _fields(row)
                    words = [one for one in fields if SPLIT_WORD.fullmatch(folded(one))]
                    if words:
                        lines[words[0]].append('\t'.join(f for f in fields if f not in words))
            yield from ((path, folded(word), some) for word, some in lines.items())
        for path in self.folder.with_suffix('.json'):
            if 'split' in folded(path.stem):
                with self.folder.findings.reading(path):
                    yield from ((path, *entry) for entry in _entries(read_json(path)))

    def _in_settings(self) -> Iterator[Listing]:
        """Each entry is a list file, a folder or an image. Folders are kept in `_folders`."""
        if not self.folder.settings:
            return
        folders = {folder for image in self.folder.images for folder in image.parents}
        places = defaultdict(list)
        for place in (*self._files, *sorted(folders)):
            if place.is_relative_to(self.folder.root):
                places[folded(place.name)].append(place)
        for path, settings in self.folder.settings.items():
            words: dict[Path, str] = {}
            for word, entries in _entries(settings):
                images = [one for one in entries if _is_image(one) and '*' not in one]
                yield path, word, images
                for entry in sorted(set(entries) - set(images)):
                    found = self._locate(path, settings.get('path'), entry, places)
                    # With nothing better, people give one place for several splits.
                    if found and (found not in words or split_named(found.stem) == word):
                        words[found] = word
                    elif not found and split_named(word) != 'train':
                        self.unfound.append((path, f'there is no {entry}, its {word} split'))
            for place, word in words.items():
                if place in folders:
                    self._folders.setdefault(place, split_named(word))
                else:
                    with self.folder.findings.reading(place):
                        yield place, word, self._lines(place)

    def _locate(
        self, path: Path, base: object, entry: str, places: dict[str, list[Path]]
    ) -> Path | None:
        """An entry may be relative to any folder, or a path on the machine that it came from."""
        parts = [part for part in PureWindowsPath(entry.split('*')[0]).parts if part != '..']
        if not parts:
            return path.parent
        wanted = [*PureWindowsPath(base if isinstance(base, str) else '').parts, *parts]
        fits = []
        for place in places.get(folded(parts[-1]), ()):
            ends = zip(reversed(wanted), reversed(place.parts), strict=False)
            shared = len(list(takewhile(lambda pair: folded(pair[0]) == folded(pair[1]), ends)))
            apart = len(Path(os.path.relpath(place, path.parent)).parts)
            if shared >= min(len(parts), len(place.relative_to(self.folder.root).parts), apart):
                fits.append((-shared, apart, place))
        return min(fits)[2] if fits else None


def _entries(settings: Any) -> list[tuple[str, list[str]]]:
    """The paths under each key that names a split, training first."""
    entries = []
    for key, value in settings.items() if isinstance(settings, dict) else ():
        if SPLIT_WORD.fullmatch(word := folded(key)):
            some = value if isinstance(value, list) else [value]
            texts = [str(one).strip() for one in some if isinstance(one, str | int)]
            entries.append((word, [one for one in texts if one.lower() not in NO_PATHS]))
    return sorted(entries, key=lambda entry: SPLITS.index(split_named(entry[0])))


def _fields(line: str) -> list[str]:
    return [field for quoted in FIELD.findall(line) if (field := ''.join(quoted).strip())]


def _is_image(name: str) -> bool:
    return Path(name).suffix.lower() in IMAGE_SUFFIXES


def _is_both(word: str) -> bool:
    """trainval's images are for training only if no list gives them to validation."""
    return 'train' in word and 'val' in word
