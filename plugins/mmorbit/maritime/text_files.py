"""Tables and logs that are too large to hold, as they are downloaded or saved."""

import csv
import gzip
import io
import json
import re
import zipfile
import zlib
from collections.abc import Iterable, Iterator, Mapping, Sequence
from compression import zstd
from contextlib import contextmanager
from itertools import product
from pathlib import Path
from typing import Any, NamedTuple

from mmorbit.errors import MMOrbitError

OPENERS: dict[str, Any] = {'.gz': gzip.open, '.zst': zstd.open}
HEAD_LINES = 50  # among which a header is sought
PLACE_NAMES = {
    'longitude': ('longitude', 'lon', 'long', 'lng'),
    'latitude': ('latitude', 'lat'),
}


class Header(NamedTuple):
    """`columns` numbers those that were sought and found; `names` are all, in lower case."""

    line: int
    delimiter: str
    names: list[str]
    columns: dict[str, int]


@contextmanager
def reading(path: Path) -> Iterator[None]:
    try:
        yield
    except (
        OSError, EOFError, ValueError, RuntimeError, zipfile.BadZipFile, zlib.error, zstd.ZstdError,
        csv.Error,
    ) as error:  # fmt: skip
        raise MMOrbitError(f'Cannot read {path}: {str(error).rstrip(".")}.') from error


def texts_in(path: Path) -> Iterator[Iterator[str]]:
    """The lines of the file, or of each file in a zip."""
    if path.suffix.lower() != '.zip':
        with OPENERS.get(path.suffix.lower(), open)(path, 'rb') as file:
            yield _lines(file)
        return
    with zipfile.ZipFile(path) as archive:
        for member in archive.infolist():
            if not member.is_dir() and not Path(member.filename).name.startswith('.'):
                with archive.open(member) as file:
                    yield _lines(file)


def find_header(
    lines: Iterable[str], aliases: Mapping[str, Sequence[str]], required: Iterable[str]
) -> Header | None:
    """Case, punctuation and a unit in brackets make no difference to a name."""
    for (number, line), delimiter in product(enumerate(lines), ',;\t|'):
        names = [re.sub(r'[(\[].*|[^a-z\d]', '', one.lower()) for one in cells_of(line, delimiter)]
        found = {key: [one for one in known if one in names] for key, known in aliases.items()}
        if all(found[key] for key in required):
            columns = {key: names.index(some[0]) for key, some in found.items() if some}
            return Header(number, delimiter, names, columns)
    return None


def cells_of(line: str, delimiter: str) -> list[str]:
    """A line at a time, so that a stray quote spoils no other."""
    try:
        return next(csv.reader([line], delimiter=delimiter, skipinitialspace=True))
    except csv.Error:
        return []


def number_in(text: str) -> float:
    return float(text.replace(',', '.').replace('\N{MINUS SIGN}', '-'))


def printable(text: str) -> str:
    """XML can hold no control character."""
    return ''.join(filter(str.isprintable, ' '.join(text.split())))


def _lines(file: Any) -> Iterator[str]:
    return io.TextIOWrapper(file, json.detect_encoding(file.peek(4)[:4]), 'replace')
