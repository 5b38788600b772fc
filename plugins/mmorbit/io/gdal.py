"""Opening a file with GDAL, which would follow what the file names onto the network."""

import re
import warnings
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from pathlib import Path
from typing import Any

from defusedxml import ElementTree

from mmorbit.errors import MMOrbitError
from mmorbit.io.sidecars import sidecars_of

# Naming the driver stops GDAL from treating a file as some other format.
DRIVERS = {
    '.tif': 'GTiff',
    '.tiff': 'GTiff',
    '.png': 'PNG',
    '.jp2': 'JP2OpenJPEG',
    '.nitf': 'NITF',
    '.ntf': 'NITF',
    '.vrt': 'VRT',
}
SIDECARS = ('.ovr', '.OVR', '.msk', '.MSK')  # GDAL opens these with any driver
CACHE_BYTES = 200_000_000  # the default is a share of all memory, which a scene would fill
HEADER_BYTES = 1024  # what GDAL tells formats by
DESCRIPTION = re.compile(rb'(\xef\xbb\xbf)?\s*[<{][\t-~]{15}')  # as of a web service
NAMES_A_FILE = re.compile(r'.*filename(_\d+)?|sourcedataset|[xyz]_dataset|dempath|root_path', re.I)
PART_OF_FILE = re.compile(
    r'(?:NETCDF|HDF5):"?(.+?)"?://?[^:]*|NETCDF:"?(.+?)"?:[^:]*|\w+_\w+:\d+:(.+)'
)
REMOTE = re.compile(r'[/\\]vsi|.*://|\w{2,}:|.*<', re.DOTALL)


@contextmanager
def open_with_gdal(path: Path, driver: str | None = None) -> Iterator[Any]:
    import rasterio

    local_sources(path)
    with rasterio.Env(GDAL_CACHEMAX=CACHE_BYTES), offline(), _opened(path, driver) as dataset:
        yield dataset


def _opened(path: Path, driver: str | None = None) -> Any:
    import rasterio  # slow to load, and a JPEG does without

    warnings.simplefilter('ignore', rasterio.errors.NotGeoreferencedWarning)
    return rasterio.open(path.absolute(), driver=driver or DRIVERS.get(path.suffix.lower()))


def offline() -> AbstractContextManager:
    """For this thread, should `local_sources` miss a link: no address is allowed or reachable."""
    import rasterio

    # curl knows no such kind of proxy, and so gives up before it connects.
    proxies = dict.fromkeys(('GDAL_HTTP_PROXY', 'GDAL_HTTPS_PROXY'), 'none://none')
    return rasterio.Env(CPL_VSIL_CURL_ALLOWED_FILENAME='none', **proxies)


def files_of(path: Path) -> list[Path]:
    """All that an image's pixels and place depend on: sources at any depth, and world files."""
    if path.suffix.lower() == '.dim':
        return [path, *sorted(path.with_suffix('.data').rglob('*.*'))]
    if path.suffix.lower() not in DRIVERS:
        return [path, *sidecars_of(path)]
    files = dict.fromkeys([*(sources := local_sources(path)), *sidecars_of(path)])
    for source in sources:
        # What does not open holds raw values, or has a fault that reading will name.
        with offline(), suppress(OSError), _opened(source) as dataset:
            files |= dict.fromkeys(map(Path, dataset.files))
    return [file for file in files if file.is_file()]


def local_sources(path: Path) -> list[Path]:
    """The file and those that it draws on. Raises, before GDAL has seen any, if one is remote."""
    path.stat()
    found, waiting = dict[Path, None](), [(path.absolute(), False)]
    while waiting:
        file, raw = waiting.pop()
        if file in found:
            continue
        if not file.is_file():
            raise MMOrbitError(f'{path} draws on {file}, and that is no file. Restore it.')
        found[file] = None
        if raw:
            continue
        waiting += [(one, False) for end in SIDECARS if (one := Path(f'{file}{end}')).is_file()]
        with file.open('rb') as opened:
            header = opened.read(HEADER_BYTES)
        if b'<VRTDataset' in header.partition(b'\0')[0]:
            waiting += _named_in(file, path)
        elif DESCRIPTION.match(header) and len(found) > 1:
            raise _remote(path, file)
    return list(found)


def _named_in(vrt: Path, path: Path) -> Iterator[tuple[Path, bool]]:
    """Each file, and whether it holds raw values. GDAL takes a name as an attribute too."""
    try:
        root = ElementTree.fromstring(vrt.read_text(encoding='utf-8-sig', errors='replace'))
    except (ElementTree.ParseError, ValueError) as error:
        raise MMOrbitError(f'Cannot read {vrt} ({error}). Replace or remove the file.') from error
    raw = {one for band in root.iterfind('.//*[@subClass="VRTRawRasterBand"]') for one in band}
    for element in root.iter():
        told = {key.lower(): value for key, value in element.items()}
        own = told.get('key') or told.get('name') or element.tag
        for key, text in [(own, element.text), *told.items()]:
            if not (text and text.strip() and NAMES_A_FILE.fullmatch(key)):
                continue
            if element.tag == 'MDI' and not key.upper().endswith('_DATASET'):
                continue  # a note on where the data came from
            part = PART_OF_FILE.fullmatch(name := text.strip())
            if REMOTE.match(name := part[part.lastindex or 0] if part else name):
                raise _remote(path, name)
            beside = vrt.resolve().parent / name
            relative = told.get('relativetovrt', '1' if beside.exists() else '0') != '0'
            yield (beside if relative else Path(name)).resolve(), element in raw


def _remote(path: Path, source: object) -> MMOrbitError:
    return MMOrbitError(
        f'{path} points to remote or packed data ({source}). Copy that into a file.'
    )
