"""The lists that give names to class numbers and to colours."""

import csv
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
COLUMNS = {
    'name': r'(class|label|category)?(name)?',
    'id': r'(class|label|category|pixel)?(id|index|value|number)',
    'r': 'r|red',
    'g': 'g|green',
    'b': 'b|blue',
}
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
                    lines = [line for _, line in read_lines(path)]
                    found = _of_lines(path, _of_table(lines) or lines)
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
        lists = self._nearest[label.parent]
        if other := next((one for one in lists if one != lists[0]), None):
            raise ValueError(f'{lists[0].file} and {other.file} list other classes; keep one')
        return lists[0] if lists else None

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


def _of_table(lines: list[str]) -> list[str]:
    """The rows under a heading that names their columns, as `_of_lines` takes them."""
    for start, heading in enumerate(lines):
        mark = max(',;\t', key=heading.count)
        cells = [re.sub(r'[\W_]', '', cell.lower()) for cell in heading.split(mark)]
        columns = {
            key: number
            for number, cell in reversed(list(enumerate(cells)))
            for key, form in COLUMNS.items()
            if cell and re.fullmatch(form, cell)
        }
        if 'name' in columns and (
            len(columns) > 1 or (not start and cells[0] in ('name', 'class'))
        ):
            rows = csv.reader(lines[start + 1 :], delimiter=mark, skipinitialspace=True)
            return [_of_row(row, columns) for row in rows if any(row)]
    return []


def _of_row(row: list[str], columns: dict[str, int]) -> str:
    try:
        whole = {key: int(float(row[at])) for key, at in columns.items() if key != 'name'}
        if not (line := row[columns['name']].strip()):
            raise ValueError
    except ValueError, OverflowError, IndexError:
        raise ValueError(f'the row {",".join(row)!r} lacks a name or a number') from None
    line = f'{whole["id"]}:{line}' if 'id' in whole else line
    return '{}:{r},{g},{b}'.format(line, **whole) if whole.keys() >= set('rgb') else line


def _of_lines(path: Path, lines: list[str]) -> ClassList:
    """A line is a name, perhaps with a number or a colour before it or after."""
    lines = [line for line in (line.rstrip(',; \t') for line in lines) if line]
    colours = []
    if rows := next(filter(None, (_all_match(form, lines) for form in COLOURED)), None):
        lines = [row['name'] for row in rows]
        colours = [int(row['r']) << 16 | int(row['g']) << 8 | int(row['b']) for row in rows]
    numbered = next(filter(None, (_numbered(form, lines) for form in NUMBERED)), None)
    if not numbered:
        _refuse_mixed(lines)
    # LabelMe's lists start with this name, which stands for -1.
    plain = enumerate(lines, -(lines[:1] == ['__ignore__']))
    names = {number: _unquoted(name) for number, name in numbered or plain}
    if len(names) < len(lines):
        raise ValueError('two classes have the same number')
    return ClassList(path, names, bool(numbered), dict(zip(colours, names.values(), strict=False)))


def _refuse_mixed(lines: list[str]) -> None:
    """One odd line must not turn the others' numbers into parts of their names."""
    for form in (*COLOURED, r'\d+\s*[:,;=\t].*'):
        odd = [line for line in lines if not re.fullmatch(form, line)]
        if 0 < len(odd) <= len(lines) / 2:
            raise ValueError(f'{odd[0]!r} lacks the number or colour that other lines have')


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
