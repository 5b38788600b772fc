"""One scene: an image file, or a product that holds one."""

import hashlib
import os
import re
import shutil
import tempfile
import zipfile
import zlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

from mmorbit.data.folder import walk
from mmorbit.errors import MMOrbitError
from mmorbit.io.gdal import files_of
from mmorbit.io.radiometry import CO_POLARISED, CROSS_POLARISED

POLARISATION = re.compile(r'(?<![a-z])[vh]{2}(?![a-z])')
# Sentinel-1 gives each polarisation's file a number of its own.
FILE_NUMBER = re.compile(r'^(s1.-.*)-\d{3}(?=(-cog)?\.tiff$)')
START_TIME = re.compile(r'(?<!\d)\d{8}t\d{6}(?!\d)')
LARGEST_MEMBER = 20_000_000_000
LONGEST_STEM = 50  # characters, so that a name in any script stays within 255 bytes


@dataclass(frozen=True)
class Source:
    """An image file, or a Sentinel-1 product as a SAFE folder or its zip."""

    path: Path
    band: str | None = None

    @property
    def zipped(self) -> bool:
        return self.path.suffix.lower() == '.zip'

    @property
    def stem(self) -> str:
        stem = self.path.stem
        return stem if len(os.fsencode(stem)) <= 4 * LONGEST_STEM else stem[:LONGEST_STEM]

    @property
    def tag(self) -> str:
        """Tells namesakes apart by where they lie."""
        return hashlib.sha256(ascii(self.path.resolve()).encode()).hexdigest()[:8]

    def files(self) -> list[Path]:
        """All that its result depends on."""
        if self.path.is_dir():
            return list(walk(self.path))
        return files_of(self.path) if self.path.is_file() else []

    @contextmanager
    def file(self) -> Iterator[Path]:
        """The image to read. A zip's is unpacked for the while, since it is read out of order."""
        if not self.zipped:
            yield self._measurement(walk(self.path)) if self.path.is_dir() else self.path
            return
        with tempfile.TemporaryDirectory() as folder:
            try:
                with zipfile.ZipFile(self.path) as archive:
                    member = self._measurement(map(Path, archive.namelist()))
                    if archive.getinfo(member.as_posix()).file_size > LARGEST_MEMBER:
                        raise MMOrbitError(f'{self.path} holds an image over the limit of 20 GB.')
                    unpacked = Path(folder, member.name)
                    with archive.open(member.as_posix()) as packed, unpacked.open('wb') as copy:
                        shutil.copyfileobj(packed, copy)
            except (zipfile.BadZipFile, zlib.error, OSError, RuntimeError) as error:
                raise MMOrbitError(f'Cannot unpack {self.path} ({error}).') from error
            yield unpacked

    def acquired(self) -> str | None:
        """The start time in a name such as Sentinel-1's, which gives it in UTC."""
        if stamp := START_TIME.search(self.path.name.lower()):
            with suppress(ValueError):
                return datetime.strptime(stamp[0], '%Y%m%dt%H%M%S').isoformat() + 'Z'
        return None

    def _measurement(self, files: Iterable[Path]) -> Path:
        tiffs = [f for f in files if f.match('measurement/[!.]*.tiff')]
        chosen = [group[0] for group in polarisation_groups(tiffs, self.band)]
        if len(chosen) != 1:
            raise MMOrbitError(
                f'{self.path} is not a Sentinel-1 GRD product: it has {len(chosen)} images under '
                'measurement/. Name an image file.'
            )
        return chosen[0]


def polarisation_groups(paths: Iterable[Path], band: str | None) -> list[list[Path]]:
    """Files that differ only in their polarisation, with the `band` or co-polarised one first."""
    scenes: dict[tuple[Path, str], list[Path]] = {}
    for path in paths:
        name = POLARISATION.sub('*', FILE_NUMBER.sub(r'\1', path.name.lower()))
        scenes.setdefault((path.absolute().parent, name), []).append(path)
    wanted = {band.lower()} & (CO_POLARISED | CROSS_POLARISED) if band else set()

    def named(path: Path) -> frozenset[str]:
        return frozenset(POLARISATION.findall(path.name.lower()))

    groups = []
    for files in scenes.values():
        if len(set(map(named, files))) == len(files):
            groups.append(sorted(files, key=lambda one: not named(one) & (wanted or CO_POLARISED)))
        else:  # one acquisition has each polarisation once
            groups += [[file] for file in files]
    return groups
