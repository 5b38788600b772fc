"""One scene: an image file, or a product that holds one."""

import hashlib
import os
from dataclasses import dataclass
from pathlib import Path

from mmorbit.data.folder import walk
from mmorbit.io.gdal import files_of
from mmorbit.io.readers.sentinel1 import annotation_of

LONGEST_STEM = 50  # characters, so that a name in any script stays within 255 bytes


@dataclass(frozen=True)
class Source:
    """An image file, or a product's folder or zip."""

    path: Path
    band: str | None = None

    @property
    def stem(self) -> str:
        stem = self.path.stem or self.path.resolve().stem
        return stem if len(os.fsencode(stem)) <= 4 * LONGEST_STEM else stem[:LONGEST_STEM]

    @property
    def tag(self) -> str:
        """Tells namesakes apart by where they lie."""
        return hashlib.sha256(ascii(self.path.resolve()).encode()).hexdigest()[:8]

    def files(self) -> list[Path]:
        """All that its result depends on."""
        if self.path.is_dir():
            return list(walk(self.path))
        if not self.path.is_file():
            return []
        annotation = annotation_of(self.path.absolute())
        return files_of(self.path) + [annotation] * annotation.is_file()
