"""The one image in a product's folder or zip."""

import tempfile
import zipfile
import zlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from mmorbit.errors import MMOrbitError
from mmorbit.io.naming import acquisitions, is_side_product, polarisations_in
from mmorbit.io.readers import sentinel1

SUFFIXES = ('.tif', '.tiff', '.nitf', '.ntf', '.dim')
MAX_UNPACKED_BYTES = 20_000_000_000


@contextmanager
def image_in(package: Path, band: str | None) -> Iterator[Path]:
    """A zip's is unpacked for the while, since it is read out of order."""
    if package.is_dir():
        if package.suffix == '.data' and package.with_suffix('.dim').is_file():
            yield package.with_suffix('.dim')
        else:
            names = (one.relative_to(package) for one in package.rglob('*', recurse_symlinks=False))
            linked = (Path('measurement', one.name) for one in package.glob('measurement/*'))
            yield package / _chosen(package, {*names, *linked}, band)
        return
    with tempfile.TemporaryDirectory() as folder:
        try:
            with zipfile.ZipFile(package) as archive:
                members = {Path(one.filename.replace('\\', '/')): one for one in archive.infolist()}
                image = _chosen(package, members, band)
                needed = {
                    name: member
                    for name, member in members.items()
                    if name == sentinel1.annotation_of(image)
                    or str(name).startswith(f'{image.with_suffix("")}.')
                }
                if sum(member.file_size for member in needed.values()) > MAX_UNPACKED_BYTES:
                    raise MMOrbitError(f'{package} holds an image over the limit of 20 GB.')
                for name, member in needed.items():
                    member.filename = name.as_posix() + '/' * member.is_dir()
                unpacked = {name: archive.extract(one, folder) for name, one in needed.items()}
        except (zipfile.BadZipFile, zlib.error, OSError, RuntimeError, EOFError) as error:
            if not package.exists():
                raise
            raise MMOrbitError(f'Cannot unpack {package} ({error}).') from error
        yield Path(unpacked[image])


def is_package(path: Path) -> bool:
    return path.is_dir() or path.suffix.lower() == '.zip'


class MissingBandError(MMOrbitError):
    pass


def lacks_band(product: object, band: str, present: Iterable[str]) -> MissingBandError:
    return MissingBandError(
        f'{product} has no band {band}, only {" and ".join(sorted(present))}. Change --band.'
    )


def _chosen(package: Path, names: Iterable[Path], band: str | None) -> Path:
    shown = (one for one in names if not any(part.startswith(('.', '__')) for part in one.parts))
    images = sorted(one for one in shown if one.suffix.lower() in SUFFIXES)
    images = [one for one in images if '.data' not in (folder.suffix for folder in one.parents)]
    measurements = [one for one in images if one.parent.name == 'measurement']
    if any(sentinel1.BURSTS.match(one.name.lower()) for one in measurements):
        raise sentinel1.overlapping_bursts(package)
    groups = acquisitions(measurements or [one for one in images if not is_side_product(one)], band)
    if len(groups) != 1:
        raise MMOrbitError(
            f'{package} is not one radar product: it holds {len(groups)} scenes. Name an image.'
        )
    present = {one for file in groups[0] for one in polarisations_in(file.name)}
    wanted = polarisations_in(band or '')
    if band and band != '1' and present and (measurements or wanted) and not wanted & present:
        raise lacks_band(package, band, map(str.upper, present))
    return groups[0][0]
