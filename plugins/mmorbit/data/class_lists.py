"""The lists that give names to class numbers and to colours."""

import os
import re
from collections import defaultdict
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from mmorbit.data.files import read_lines
from mmorbit.data.folder import Folder

# Of several in one folder, the first counts. Any other YAML file comes before all but one.
NAME_LISTS = (
    'data.yaml', 'classes.txt', 'obj.names', 'classes.names', '_darknet.labels', '_classes.csv',
    'classes.csv', '_classes.txt', 'class_names.txt', 'class_dict.csv', 'labelmap.txt',
    'label_colors.txt', 'label_list.txt', 'labels.txt',
)  # fmt: skip
HEADING = re.compile(
    r'(\W*(pixel|value|class(es)?|names?|labels?|id|index|[rgb]|red|green|blue|colou?r)[\W_]*)+'
)
RGB = r'(?P<r>\d{1,3})[,;\s]+(?P<g>\d{1,3})[,;\s]+(?P<b>\d{1,3})'
COLOURED = (rf'(?P<name>.+?)[:,;\s]+["(]?{RGB}[")]?(:.*)?', rf'{RGB}[:,;\s]+(?P<name>.+)')
NUMBERED = (
    r'"?(?P<id>-?\d+)"?(\s*(?P<mark>[:,;=\t])|\s*[.)](?!\d)|\s+-\s|\s)\s*(?P<name>.+)',
    r'(?P<name>.+?)(\s*(?P<mark>[:,;=\t])\s*|\s+)(?P<id>-?\d+)',
)


@dataclass(frozen=True)
class ClassList:
    """`names` count from 0, unless the list is `numbered`. `colours` are by 0xRRGGBB."""

    file: Path = field(compare=False)
    names: dict[int, str]
    numbered: bool = False
    colours: dict[int, str] = field(default_factory=dict)


class ClassLists:
    """Each folder may have its own list, in its own order."""

    def __init__(self, folder: Folder) -> None:
        self._lists: dict[Path, list[ClassList]] = defaultdict(list)
        for path in folder.files:
            with folder.findings.reading(path):
                if path.name.lower() in NAME_LISTS[1:] or path.suffix.lower() == '.names':
                    found = _of_lines(path, [line for _, line in read_lines(path)])
                else:
                    found = _of_setting(path, folder.settings.get(path, {}).get('names') or [])
                if found.names:
                    self._lists[path.parent].append(found)
        self._nearest: dict[Path, list[ClassList]] = {}

    def __bool__(self) -> bool:
        return bool(self._lists)

    def of(self, label: Path) -> ClassList | None:
        if label.parent not in self._nearest:
            self._nearest[label.parent] = self._closest_to(label)
        first, *others = self._nearest[label.parent] or [None]
        if first and (other := next((one for one in others if one and one != first), None)):
            raise ValueError(f'{first.file} and {other.file} list other classes; keep one')
        return first

    def _closest_to(self, label: Path) -> list[ClassList]:
        above = next((folder for folder in label.parents if folder in self._lists), None)
        distances = [
            ((-len(os.path.commonpath([label, folder])), _rank(one.file)), one)
            for folder in ([above] if above else self._lists)
            for one in self._lists[folder]
        ]
        least = min((distance for distance, _ in distances), default=None)
        return [one for distance, one in distances if distance == least]


def _rank(path: Path) -> float:
    if path.name.lower() in NAME_LISTS:
        return NAME_LISTS.index(path.name.lower())
    return len(NAME_LISTS) if path.suffix.lower() == '.names' else 0.5


def _of_setting(path: Path, names: Any) -> ClassList:
    if isinstance(names, dict):
        return ClassList(path, {int(key): name.strip() for key, name in names.items()}, True)
    if isinstance(names, str):
        names = [] if names.endswith(('.txt', '.names')) else names.split(',')
    return ClassList(path, dict(enumerate(name.strip() for name in names)))


def _of_lines(path: Path, lines: list[str]) -> ClassList:
    """A line is a name, perhaps with a number or a colour before it or after."""
    lines = [line for line in (line.rstrip(',; \t') for line in lines) if line]
    is_table = path.suffix.lower() == '.csv' or any(re.search(r'[,;:\t]', one) for one in lines[:1])
    if lines and is_table and HEADING.fullmatch(lines[0].lower()):
        lines = lines[1:]
    colours = []
    if rows := next(filter(None, (_all_match(form, lines) for form in COLOURED)), None):
        lines = [row['name'] for row in rows]
        colours = [int(row['r']) << 16 | int(row['g']) << 8 | int(row['b']) for row in rows]
    numbered = next(filter(None, (_numbered(form, lines) for form in NUMBERED)), None)
    # LabelMe's lists start with this name, which stands for -1.
    plain = enumerate(lines, -(lines[:1] == ['__ignore__']))
    names = {number: _unquoted(name) for number, name in numbered or plain}
    if len(names) < len(lines):
        raise ValueError('two classes have the same number')
    return ClassList(path, names, bool(numbered), dict(zip(colours, names.values(), strict=False)))


def _numbered(form: str, lines: list[str]) -> list[tuple[int, str]]:
    """With only a space between, numbers have to count up: `737 MAX` and `type 1` are names."""
    rows = _all_match(form, lines)
    ids = sorted(int(row['id']) for row in rows)
    firsts = (0, 1) if form == NUMBERED[0] else (0,)
    counts_up = any(ids == list(range(first, first + len(ids))) for first in firsts)
    distinct = len({row['name'] for row in rows}) == len(rows)
    if all(row['mark'] for row in rows) or (counts_up and distinct):
        return [(int(row['id']), row['name']) for row in rows]
    return []


def _all_match(form: str, lines: list[str]) -> list[re.Match[str]]:
    rows = [row for line in lines if (row := re.fullmatch(form, line))]
    return rows if len(rows) == len(lines) else []


def _unquoted(name: str) -> str:
    return re.sub(r"""^(["'])(.*)\1$""", r'\2', name.strip())
