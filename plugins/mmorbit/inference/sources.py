"""One scene: an image file, or a product that holds one."""

import hashlib
import os
from dataclasses import dataclass
from pathlib import Path

from mmorbit.data.folder import walk
from mmorbit.io.gdal import files_of
from mmorbit.io.readers.dual_pol import crossed_beside
from mmorbit.io.readers.sentinel1 import annotation_of
from mmorbit.io.video import VIDEO_SUFFIXES

LONGEST_STEM = 50  # characters, so that a name in any script stays within 255 bytes


@dataclass(frozen=True)
class Source:
    """An image file, a product's folder or zip, a video, or a folder's sequence of `frames`."""

    path: Path
    band: str | None = None
    frames: tuple[Path, ...] = ()

    @property
    def is_clip(self) -> bool:
        return bool(self.frames) or self.path.suffix.lower() in VIDEO_SUFFIXES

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
        if self.is_clip:
            return [file for file in self.frames or [self.path] if file.is_file()]
        if self.path.is_dir():
            return list(walk(self.path))
        if not self.path.is_file():
            return []
        beside = (annotation_of(self.path.absolute()), crossed_beside(self.path))
        return files_of(self.path) + [file for file in beside if file and file.is_file()]
