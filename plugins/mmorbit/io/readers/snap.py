"""What ESA's SNAP writes: BEAM-DIMAP, and GeoTIFF with the same XML in a tag of its own."""

import logging
import re
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from datetime import datetime
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple
from xml.etree.ElementTree import Element

import numpy as np
from defusedxml import ElementTree

from mmorbit.errors import MMOrbitError
from mmorbit.io.bands import Bands
from mmorbit.io.georeference import Georeference, on_grid, swath_through
from mmorbit.io.naming import polarisations_in
from mmorbit.io.product import Product
from mmorbit.io.readers import sentinel1
from mmorbit.io.readers.raster import Raster, open_raster
from mmorbit.storage import fingerprint
from mmorbit.structures import Window

XML_TAG, TIE_POINT_TAG, PIXEL_SCALE_TAG = 65000, 33922, 33550
QUIET = logging.NullHandler()  # tifffile remarks on tags that GDAL takes as they are
MAX_GRID_SIDE = 24  # a GeoTIFF has a tie point every 16 pixels, far more than a spline needs


class Band(NamedTuple):
    name: str
    unit: str
    scale: float
    offset: float
    nodata: float | None


class Snap(Product):
    """`layers` hold the `stored` bands in order. Each i and q pair is given as its amplitude."""

    def __init__(self, path: Path, xml: Element, layers: list[Raster], stored: list[Band]) -> None:
        self.file, self.xml, self.layers = path, xml, layers
        self.width, self.height = layers[0].width, layers[0].height
        names = [band.name for band in stored]
        self.pairs = {
            number: names.index(f'q{name[1:]}')
            for number, name in enumerate(names)
            if re.match('i(_|$)', name) and f'q{name[1:]}' in names
        }
        given = [
            band._replace(name=f'Amplitude{band.name[1:]}', unit='amplitude')
            if number in self.pairs
            else band
            for number, band in enumerate(stored)
            if number not in self.pairs.values()
        ]
        self.bands = layers[0].bands
        if given:
            nodata = min(given, key=lambda band: not polarisations_in(band.name)).nodata
            called, units, scales, offsets, _ = zip(*given, strict=True)
            nodata = self.bands.nodata if nodata is None else nodata
            self.bands = Bands(called, units, nodata, scales, offsets)
        with suppress(ValueError):
            start = xml.findtext('Production/PRODUCT_SCENE_RASTER_START_TIME', '')[:20]
            self.acquired = datetime.strptime(start, '%d-%b-%Y %H:%M:%S').isoformat() + 'Z'

    def read(self, window: Window | None = None) -> np.ndarray:
        parts = [layer.read(window) for layer in self.layers]
        pixels = np.dstack(parts) if parts[1:] else parts[0]
        if not self.pairs:
            return pixels
        pixels = pixels.astype(np.float32)
        for i, q in self.pairs.items():
            pixels[..., i] = np.hypot(pixels[..., i], pixels[..., q])
        return np.delete(pixels, list(self.pairs.values()), axis=2)

    def locate(self) -> Georeference | None:
        size, path = (self.width, self.height), self.file or Path()
        if path.suffix.lower() != '.dim':
            crs = self.layers[0].dataset.crs
            ties = None if crs and crs.is_projected else _tiff_tie_points(path)
        elif (matrix := self.xml.findtext('Geoposition/IMAGE_TO_MODEL_TRANSFORM')) and (
            wkt := self.xml.findtext('Coordinate_Reference_System/WKT')
        ):
            from rasterio import CRS, Affine

            a, d, b, e, c, f = map(float, matrix.split(','))  # in Java's order
            return on_grid(Affine(a, b, c, d, e, f), CRS.from_wkt(wkt.strip()), size)
        else:
            ties = _dimap_tie_points(path, self.xml)
        if ties is None:
            return self.layers[0].locate()
        if _has_bursts(self.xml):
            raise sentinel1.overlapping_bursts(path)
        pixels, places = np.hsplit(_thinned(ties), 2)
        if grid := _sentinel1_grid(self.xml):  # SNAP takes its places from these, heights and all
            in_grid = swath_through(grid.pixels, grid.places, size).to_pixels(places)
            places = swath_through(grid.pixels, grid.at_sea_level(), size).to_world(in_grid)
        return swath_through(pixels, places, size)


def of_tiff(raster: Raster) -> Product:
    """The raster itself, unless SNAP wrote it. GDAL would place it by its first tie point alone."""
    xml, has_ties = _tiff_header(raster.file, fingerprint(raster.file))
    if xml is None and not has_ties:
        return raster
    xml = Element('Dimap_Document') if xml is None else xml
    infos = xml.findall('Image_Interpretation/Spectral_Band_Info')
    if len(infos) != raster.dataset.count:  # bands that are only formulas may be left out
        infos = [info for info in infos if info.findtext('VIRTUAL_BAND') != 'true']
    if len(infos) != raster.dataset.count:
        return Snap(raster.file, xml, [raster], [])
    raster.indexes = list(raster.dataset.indexes)  # they are no colours, whatever the tags say
    return Snap(raster.file, xml, [raster], list(map(_band, infos)))


@contextmanager
def open_dimap(path: Path) -> Iterator[Product]:
    xml = _dimap_header(path, fingerprint(path))
    files = {
        one.findtext('BAND_INDEX'): _envi_file(path, one)
        for one in xml.iterfind('Data_Access/Data_File')
    }
    infos = xml.iterfind('Image_Interpretation/Spectral_Band_Info')
    stored = {file: _band(one) for one in infos if (file := files.get(one.findtext('BAND_INDEX')))}
    if not stored:
        raise MMOrbitError(f'{path} lists no bands of BEAM-DIMAP. Name an image file.')
    with ExitStack() as stack:
        layers = [stack.enter_context(open_raster(file, driver='ENVI')) for file in stored]
        for layer in layers:  # GDAL would read zeros past the end
            depth = np.dtype(layer.dataset.dtypes[0]).itemsize
            if layer.file.stat().st_size < layer.width * layer.height * depth:
                raise MMOrbitError(f'{layer.file} is cut short. Write {path} again.')
        if len({(layer.width, layer.height) for layer in layers}) > 1:
            if _has_bursts(xml):
                raise sentinel1.overlapping_bursts(path)
            raise MMOrbitError(f"{path} has bands of several sizes. Apply SNAP's Resample.")
        yield Snap(path, xml, layers, list(stored.values()))


@lru_cache(maxsize=8)  # the XML has megabytes, and training opens a file for each window
def _dimap_header(path: Path, state: object) -> Element:
    return ElementTree.parse(path).getroot()


@lru_cache(maxsize=8)
def _tiff_header(path: Path, state: object) -> tuple[Element | None, bool]:
    """The XML, and whether there are several tie points beside a pixel scale."""
    import tifffile

    logging.getLogger('tifffile').addHandler(QUIET)
    text, has_ties = None, False
    with suppress(tifffile.TiffFileError), tifffile.TiffFile(path) as tiff:
        tags = tiff.pages.first.tags
        text = tags.valueof(XML_TAG)
        has_ties = PIXEL_SCALE_TAG in tags and TIE_POINT_TAG in tags
        has_ties = has_ties and tags[TIE_POINT_TAG].count >= 4 * 6
    is_dimap = isinstance(text, str) and '<Dimap_Document' in text
    return ElementTree.fromstring(text) if is_dimap else None, has_ties


def _band(info: Element) -> Band:
    name, unit = info.findtext('BAND_NAME', ''), info.findtext('PHYSICAL_UNIT', '')
    scale, offset = _number(info, 'SCALING_FACTOR', 1), _number(info, 'SCALING_OFFSET')
    if info.findtext('LOG10_SCALED') == 'true':  # the value is 10 to the power of what is stored
        decibels = 20 if 'amplitude' in unit else 10
        unit, scale, offset = 'decibels', scale * decibels, offset * decibels
    has_nodata = info.findtext('NO_DATA_VALUE_USED') == 'true'
    return Band(name, unit, scale, offset, _number(info, 'NO_DATA_VALUE') if has_nodata else None)


def _number(element: Element, key: str, default: float = 0) -> float:
    try:
        return float(element.findtext(key) or default)
    except ValueError as error:
        raise OSError(f'its {key} is no number') from error


def _envi_file(dimap: Path, entry: Element) -> Path:
    header = next((one.get('href', '') for one in entry if 'href' in one.attrib), '')
    file = dimap.parent / (header.replace('\\', '/').removesuffix('.hdr') + '.img')
    if not file.is_file():
        raise MMOrbitError(f'{dimap} needs {file}. Keep it beside its .data folder, unrenamed.')
    return file


def _tiff_tie_points(path: Path) -> np.ndarray | None:
    """Rows of x, y, longitude and latitude, unless the file is map-projected."""
    import tifffile

    if not _tiff_header(path, fingerprint(path))[1]:
        return None
    with tifffile.TiffFile(path) as tiff:
        return np.reshape(tiff.pages.first.tags[TIE_POINT_TAG].value, (-1, 6))[:, [0, 1, 3, 4]]


def _dimap_tie_points(path: Path, xml: Element) -> np.ndarray | None:
    infos = {
        info.findtext('TIE_POINT_GRID_NAME', '').lower(): info
        for info in xml.iterfind('Tie_Point_Grids/Tie_Point_Grid_Info')
    }
    entries = xml.iterfind('Data_Access/Tie_Point_Grid_File')
    files = {one.findtext('TIE_POINT_GRID_INDEX'): one for one in entries}
    if not {'longitude', 'latitude'} <= infos.keys():
        return None
    places = []
    for info in infos['longitude'], infos['latitude']:
        file = _envi_file(path, files[info.findtext('TIE_POINT_GRID_INDEX')])
        with open_raster(file, driver='ENVI') as grid:
            places.append(grid.read()[..., 0])
    rows, columns = np.indices(places[0].shape)
    x = _number(info, 'OFFSET_X') + columns * _number(info, 'STEP_X')
    y = _number(info, 'OFFSET_Y') + rows * _number(info, 'STEP_Y')
    return np.dstack([x, y, *places]).reshape(-1, 4)


def _thinned(ties: np.ndarray) -> np.ndarray:
    ties = ties[np.isfinite(ties).all(axis=1)]
    for axis in (0, 1) if len(ties) > MAX_GRID_SIDE**2 else ():
        lines = np.unique(ties[:, axis])
        kept = lines[np.linspace(0, len(lines) - 1, MAX_GRID_SIDE).round().astype(int)]
        ties = ties[np.isin(ties[:, axis], kept)]
    return ties


def _has_bursts(xml: Element) -> bool:
    told = {
        one.get('name'): (one.text or '').strip()
        for one in xml.iterfind('.//MDElem[@name="Abstracted_Metadata"]/MDATTR')
    }
    steps = (one.text or '' for one in xml.iterfind('.//MDATTR[@name="operator"]'))
    is_tops = told.get('PRODUCT_TYPE') == 'SLC' and told.get('ACQUISITION_MODE') in ('IW', 'EW')
    return is_tops and not any('Deburst' in step for step in steps)


def _sentinel1_grid(xml: Element) -> sentinel1.Grid | None:
    """Of a GRD product, whose polarisations share one."""
    if xml.findtext('.//MDElem[@name="adsHeader"]/MDATTR[@name="productType"]') != 'GRD':
        return None
    points = xml.find('.//MDElem[@name="geolocationGridPointList"]')
    rows = [
        [_number(point, f'MDATTR[@name="{key}"]') for key in sentinel1.GRID_FIELDS]
        for point in ([] if points is None else points.iterfind('MDElem'))
    ]
    return sentinel1.Grid.of(rows) if rows else None
