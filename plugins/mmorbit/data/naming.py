"""What the names of files and folders say."""

import re
import unicodedata
from collections.abc import Iterable

from mmorbit.io.naming import POLARISATION
from mmorbit.structures import SPLITS

SPLIT_WORD = re.compile(
    r'(?<![a-z])(train(?:ing)?(?:[_ +-]?val(?:id)?)?|val(?:id|idation)?|test(?:ing)?)'
    r'(?:set|list|data|image|img|label)?s?(?![a-z])'
)
TIME = re.compile(
    r'(?<!\d)((?:19|20)\d\d)([-_.]?)(0[1-9]|1[0-2])\2(0[1-9]|[12]\d|3[01])'
    r'(?:t([01]\d|2[0-3])|(?=\d{6}(?!\d))|(?!\d))'
)


def folded(name: str) -> str:
    """macOS stores accents apart from their letters, and Windows ignores case."""
    return unicodedata.normalize('NFC', name).casefold()


def split_named(name: str) -> str:
    words = SPLIT_WORD.findall(folded(name))
    splits = {split for split in SPLITS for word in words if word.startswith(split)}
    return splits.pop() if len(splits) == 1 else ''


def innermost_split(names: Iterable[str]) -> str:
    return next(filter(None, map(split_named, reversed(list(names)))), '')


def time_named(*names: str) -> str:
    """YYYYMMDD, with the hour if it is given, from the last of `names` that has a date."""
    found = next(filter(None, (TIME.search(folded(name)) for name in reversed(names))), None)
    return ''.join(part or '' for part in found.group(1, 3, 4, 5)) if found else ''


def are_other_times(one: str, other: str) -> bool:
    """Whether two results of `time_named` are known to differ."""
    return not (one.startswith(other) or other.startswith(one))


def unpolarised(name: str) -> str:
    """The same for a_VV, a_VH and a."""
    return re.sub(rf'[_. -]?{POLARISATION.pattern}', '', folded(name)).lstrip('_. -')
