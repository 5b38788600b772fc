"""Named parts of a split, such as its inshore images."""

import re
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

from mmorbit.data.files import read_lines
from mmorbit.data.findings import Findings
from mmorbit.data.folder import Folder, LabelOptions
from mmorbit.errors import MMOrbitError

SUBSET_LIST = re.compile(r'(test|val)[_-](.+)', re.IGNORECASE)


def folders_at(roots: Iterable[str | Path], options: LabelOptions) -> list[Folder]:
    return [Folder(Path(root).resolve(), Findings(), options) for root in roots]


def image_named(folders: Sequence[Folder], source: Path, name: str, split: str) -> str | None:
    """The file that `name` means in `source`, as an index has it. `split` tells namesakes apart."""
    if (path := Path(name)).parent.parts:
        for folder in folders:
            if files := folder.scene_files.get(path.parent.resolve() / path.name):
                return str(files[0])
    for hint in ('' if split == 'all' else split, ''):
        for folder in folders:
            if image := folder.find_image(source, name, split=hint):
                return str(folder.scene_files[image][0])
    return None


def named_subsets(
    folders: Sequence[Folder], split: str, files: Mapping[int, str], given: Sequence[Path]
) -> dict[str, set[int]]:
    """The ids of the `files` in each list: those `given`, and the likes of test_inshore.txt."""
    own = [
        path
        for folder in folders
        for path in folder.with_suffix('.txt')
        if SUBSET_LIST.fullmatch(path.stem) and not folder.has_image(path.stem)
    ]
    subsets: dict[str, set[int]] = {}
    for path in (*own, *given):
        named = SUBSET_LIST.fullmatch(path.stem)
        try:
            lines = {line: image_named(folders, path, line, split) for _, line in read_lines(path)}
            listed = set(lines.values())
            members = {number for number, file in files.items() if file in listed}
            if path in given and (unknown := [line for line in lines if not lines[line]]):
                raise ValueError(f'no image is named {unknown[0]}')
            if path in given and not members:
                raise ValueError(f'none of its images is in the {split} split')
        except ValueError as error:
            if path in given:
                raise MMOrbitError(f'{path}: {error}. Mend it, or leave out --subset.') from None
            continue
        if path in given or 0 < len(members) < len(files):
            name = named[2] if named and named[1].lower() == split else path.stem
            subsets[str(path) if subsets.get(name, members) != members else name] = members
    return subsets
