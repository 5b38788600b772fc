"""Writing files and cache folders so that a reader never sees half of one."""

import errno
import hashlib
import json
import os
import shutil
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock
from platformdirs import user_cache_path

NO_ROOM = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)


@contextmanager
def atomic_path(path: Path) -> Iterator[Path]:
    """Yield a scratch path that replaces `path` once the block has written it whole."""
    scratch = path.with_name(f'.{path.name}.partial')
    try:
        yield scratch
        with scratch.open('r+b') as written:
            os.fsync(written.fileno())
        scratch.replace(path)
    except OSError as error:
        if error.errno in NO_ROOM:  # a failed write names no file
            raise OSError(error.errno, error.strerror, str(path)) from error
        raise
    finally:
        scratch.unlink(missing_ok=True)


def json_bytes(content: object, indent: int | None = 2) -> bytes:
    """Without an indent it is several times as fast."""
    return (json.dumps(content, indent=indent, default=float) + '\n').encode()


def write_json(path: Path, content: object, indent: int | None = 2) -> None:
    with atomic_path(path) as scratch:
        scratch.write_bytes(json_bytes(content, indent))


def digest(path: Path) -> str:
    with path.open('rb') as file:
        return hashlib.file_digest(file, 'sha256').hexdigest()


def fingerprint(path: Path) -> tuple[object, ...]:
    """It changes with the file, even if a copy that keeps size and date is put in its place."""
    state = path.stat()
    return path.absolute(), state.st_size, state.st_mtime_ns, state.st_ctime_ns


def cached_folder(name: str, recipe: object, write: Callable[[Path], None]) -> Path:
    """Return the folder that `write` fills, calling it once for each `repr(recipe)`."""
    root = Path(os.environ.get('MMORBIT_CACHE') or user_cache_path('mmorbit'))
    folder = root / f'{name}-{hashlib.sha256(repr(recipe).encode()).hexdigest()[:12]}'
    if folder.exists():
        return folder
    root.mkdir(parents=True, exist_ok=True)
    with FileLock(folder.with_suffix('.lock')):
        if not folder.exists():
            scratch = folder.with_suffix('.partial')
            shutil.rmtree(scratch, ignore_errors=True)
            scratch.mkdir()
            write(scratch)
            scratch.rename(folder)
    return folder
