"""Which scenes a user's files and folders hold."""

import re
import shutil
import tempfile
import zipfile
import zlib
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

from mmorbit.errors import MMOrbitError
from mmorbit.imagery.radiometry import CO_POLARISED, CROSS_POLARISED
from mmorbit.imagery.raster import IMAGE_SUFFIXES
from mmorbit.labels.folder import walk

POLARISATION = re.compile(r'(?<![a-z])[vh]{2}(?![a-z])')
FILE_NUMBER = re.compile(r'-\d{3}(?=\.tiff$)')  # Sentinel-1 numbers each polarisation's file
START_TIME = re.compile(r'(?<!\d)\d{8}t\d{6}(?!\d)')
LARGEST_MEMBER = 20_000_000_000


@dataclass(frozen=True)
class Source:
    """An image file, or a Sentinel-1 product as a SAFE folder or its zip."""

    path: Path
    band: str | None = None

    @property
    def zipped(self) -> bool:
        return self.path.suffix.lower() == '.zip'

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
        chosen = one_of_each_pair(tiffs, self.band)
        if len(chosen) != 1:
            raise MMOrbitError(
                f'{self.path} is not a Sentinel-1 GRD product: it has {len(chosen)} images under '
                'measurement/. Name an image file.'
            )
        return chosen[0]


def find_sources(inputs: Sequence[Path], band: str | None, skipped: Path) -> list[Source]:
    """Folders are searched, apart from `skipped`. Each scene comes once."""
    found: dict[Path, Path] = {}
    for given in inputs:
        paths = [given]
        if given.is_dir() and given.suffix.upper() != '.SAFE':
            outside = (f for f in walk(given) if not _is_output(f, given, skipped))
            paths = list(filter(None, map(_scene_of, outside)))
            if not paths:
                raise MMOrbitError(f'{given} holds no images. Check the path.')
        for path in paths:
            found.setdefault(path.absolute(), path)
    return [Source(path, band) for path in one_of_each_pair(found.values(), band)]


def one_of_each_pair(paths: Iterable[Path], band: str | None) -> list[Path]:
    """Of files that differ only in their polarisation, the `band` or the co-polarised one."""
    scenes: dict[tuple[Path, str], list[Path]] = {}
    for path in paths:
        name = path.name.lower()
        unpolarised = POLARISATION.sub('*', FILE_NUMBER.sub('', name))
        scenes.setdefault(
            (path.parent, unpolarised if '*' in unpolarised else path.name), []
        ).append(path)
    wanted = {band.lower()} & (CO_POLARISED | CROSS_POLARISED) if band else set()

    def unwanted(path: Path) -> bool:
        return not set(POLARISATION.findall(path.name.lower())) & (wanted or CO_POLARISED)

    return [min(files, key=unwanted) for files in scenes.values()]


def _is_output(file: Path, searched: Path, out: Path) -> bool:
    """Searching the output folder itself, or a part of it, is taken as meant."""
    out, searched = out.resolve(), searched.resolve()
    return not searched.is_relative_to(out) and file.parent.resolve().is_relative_to(out)


def _scene_of(file: Path) -> Path | None:
    if products := [folder for folder in file.parents if folder.suffix.upper() == '.SAFE']:
        return products[0]
    is_product = file.suffix.lower() == '.zip' and file.name.upper().startswith('S1')
    return file if is_product or file.suffix.lower() in IMAGE_SUFFIXES else None
