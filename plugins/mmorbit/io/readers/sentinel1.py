"""Sentinel-1 GRD products: a SAFE folder or its zip."""

import shutil
import tempfile
import zipfile
import zlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from mmorbit.errors import MMOrbitError
from mmorbit.io.naming import polarisation_groups
from mmorbit.io.product import Product
from mmorbit.io.readers.raster import open_raster

MAX_MEMBER_BYTES = 20_000_000_000


@contextmanager
def open_safe(path: Path, band: str | None) -> Iterator[Product]:
    if path.is_dir():
        with open_raster(_measurement(path, sorted(path.glob('measurement/*')), band)) as product:
            yield product
        return
    with tempfile.TemporaryDirectory() as folder:
        try:
            with zipfile.ZipFile(path) as archive:
                member = _measurement(path, map(Path, archive.namelist()), band)
                if archive.getinfo(member.as_posix()).file_size > MAX_MEMBER_BYTES:
                    raise MMOrbitError(f'{path} holds an image over the limit of 20 GB.')
                unpacked = Path(folder, member.name)
                with archive.open(member.as_posix()) as packed, unpacked.open('wb') as copy:
                    shutil.copyfileobj(packed, copy)
        except (zipfile.BadZipFile, zlib.error, OSError, RuntimeError) as error:
            raise MMOrbitError(f'Cannot unpack {path} ({error}).') from error
        with open_raster(unpacked) as product:
            yield product


def _measurement(path: Path, files: Iterable[Path], band: str | None) -> Path:
    tiffs = [f for f in files if f.match('measurement/[!.]*.tiff')]
    chosen = [group[0] for group in polarisation_groups(tiffs, band)]
    if len(chosen) != 1:
        raise MMOrbitError(
            f'{path} is not a Sentinel-1 GRD product: it has {len(chosen)} images under '
            'measurement/. Name an image file.'
        )
    return chosen[0]
