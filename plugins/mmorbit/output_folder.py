"""A folder of results, which may hold its user's files too."""

import json
import os
import sys
import time
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from threading import Lock

from filelock import FileLock, Timeout

from mmorbit.errors import MMOrbitError
from mmorbit.storage import atomic_path, digest, json_bytes

OWN = '.mmorbit'
LEDGER = f'{OWN}/written.jsonl'


class OutputFolder:
    """Replaces or removes a file only if its ledger has that name with that content.

    Any other file in the way is an error or, with `sets_aside`, moves to `.mmorbit/earlier/`.
    Names are relative, so the folder can be moved or copied.
    """

    def __init__(self, path: Path, sets_aside: bool = False, option: str = '--out') -> None:
        self.path, self.sets_aside, self.option = path, sets_aside, option
        self._digests: dict[str, set[str]] = defaultdict(set)
        self._bytes_read, self._reading = 0, Lock()
        self._archive = path / OWN / 'earlier' / time.strftime('%Y%m%d_%H%M%S')

    @contextmanager
    def locked(self, job: str) -> Iterator[None]:
        """A thread may enter again. The lock goes with its process, however that ends."""
        (self.path / OWN).mkdir(parents=True, exist_ok=True)
        lock = FileLock((self.path / OWN / f'{job}.lock').resolve(), is_singleton=True)
        try:
            held = lock.acquire(blocking=False)
        except Timeout:
            raise MMOrbitError(
                f'Another {job} is running in {self.path}. Wait for it, or change {self.option}.'
            ) from None
        with held:
            yield

    def wrote(self, file: Path) -> bool:
        self._read_ledger()
        known = self._digests.get(self._name(file))
        return bool(known and file.is_file() and not file.is_symlink() and digest(file) in known)

    def check(self, files: Iterable[Path]) -> None:
        """Raise if writing any of these would be refused."""
        for file in files:
            if self._is_foreign(file) and not self._may_set_aside(file):
                raise MMOrbitError(
                    f'{file} is in the way, and is not as mmorbit wrote it. Move it, or change '
                    f'{self.option if self._holds(file) else "--out"}.'
                )

    @contextmanager
    def writing(self, file: Path) -> Iterator[Path]:
        """As `atomic_path`."""
        file.parent.mkdir(parents=True, exist_ok=True)
        with atomic_path(file) as scratch:
            yield scratch
            self._make_way(file)
            self._record(file, digest(scratch))  # first, so that a kill leaves no file unlisted

    def write(self, file: Path, content: bytes) -> None:
        with self.writing(file) as scratch:
            scratch.write_bytes(content)

    def write_json(self, file: Path, content: object, indent: int | None = 2) -> None:
        self.write(file, json_bytes(content, indent))

    def remove(self, file: Path) -> None:
        self._make_way(file)
        file.unlink(missing_ok=True)

    def _make_way(self, file: Path) -> None:
        if not self._may_set_aside(file):
            self.check([file])
        elif self._is_foreign(file):
            if not self._archive.exists():
                print(f'mmorbit: {file} and any like it move to {self._archive}', file=sys.stderr)
            kept = self._archive / self._name(file)
            kept.parent.mkdir(parents=True, exist_ok=True)
            while os.path.lexists(kept):
                kept = kept.with_stem(f'{kept.stem}_')
            file.move(kept)

    def _is_foreign(self, file: Path) -> bool:
        return os.path.lexists(file) and not self.wrote(file)

    def _may_set_aside(self, file: Path) -> bool:
        return self.sets_aside and self._holds(file)

    def _holds(self, file: Path) -> bool:
        return not self._name(file).startswith('../')

    def _name(self, file: Path) -> str:
        return Path(os.path.relpath(file, self.path)).as_posix()

    def _record(self, file: Path, content: str) -> None:
        (self.path / OWN).mkdir(parents=True, exist_ok=True)
        if content not in self._digests.get(name := self._name(file), ()):
            with (self.path / LEDGER).open('a') as ledger:
                ledger.write(f'\n{json.dumps([name, content])}\n')  # after any line cut short

    def _read_ledger(self) -> None:
        """What is new in it, from this process or another."""
        with (
            self._reading,
            suppress(FileNotFoundError, NotADirectoryError),
            (self.path / LEDGER).open('rb') as ledger,
        ):
            ledger.seek(self._bytes_read)
            lines, end, _ = ledger.read().rpartition(b'\n')
            self._bytes_read += len(lines + end)
            for line in filter(None, lines.splitlines()):
                with suppress(ValueError):
                    name, content = json.loads(line)
                    self._digests[name].add(content)
