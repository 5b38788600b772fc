"""Reading label files, within limits."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

LARGEST_LABEL_FILE = 1_000_000_000


def read_bytes(path: Path) -> bytes:
    if path.stat().st_size > LARGEST_LABEL_FILE:
        raise ValueError(f'over the limit of {LARGEST_LABEL_FILE // 10**9} GB for a label file')
    return path.read_bytes()


def read_json(path: Path) -> Any:
    return json.loads(read_bytes(path))


def read_lines(path: Path) -> Iterator[tuple[int, str]]:
    """The lines that are not blank, stripped, with their numbers."""
    for number, line in enumerate(read_bytes(path).decode('utf-8-sig').splitlines(), 1):
        if line.strip():
            yield number, line.strip()
