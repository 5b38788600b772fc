"""Problems found in a user's data."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from mmorbit.errors import MMOrbitError


@dataclass(frozen=True)
class Finding:
    """An `error` prevents training. A `warning`'s message says what was done about it."""

    severity: str
    kind: str
    file: str
    message: str


class Findings(list[Finding]):
    def warn(self, kind: str, file: Path | str, message: str) -> None:
        self.append(Finding('warning', kind, str(file), message))

    def error(self, kind: str, file: Path | str, message: str) -> None:
        self.append(Finding('error', kind, str(file), message))

    @property
    def errors(self) -> list[Finding]:
        return [finding for finding in self if finding.severity == 'error']

    @contextmanager
    def reading(self, file: Path, place: str = '') -> Iterator[None]:
        """Record a malformed label file, or `place` in one, and let the others be read."""
        try:
            yield
        except (
            MMOrbitError, ValueError, LookupError, TypeError, AttributeError,
            SyntaxError, OSError, RecursionError,
        ) as error:  # fmt: skip
            cause = f'{error} is missing' if isinstance(error, KeyError) else str(error)
            self.error('bad label', file, f'{place}: {cause}' if place else cause)
