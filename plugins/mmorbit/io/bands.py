"""What a file says about its bands."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True)
class Bands:
    """Each tuple has an entry for every band, or none. Colour is in OpenCV's order, blue first."""

    names: tuple[str, ...] = ()
    units: tuple[str, ...] = ()
    nodata: float | None = None
    scales: tuple[float, ...] = ()
    offsets: tuple[float, ...] = ()

    @classmethod
    def of(cls, dataset: Any, indexes: Sequence[int], names: Sequence[str]) -> Bands:
        """The bands at `indexes`, counted from 1, of a rasterio dataset."""
        units, scales, offsets = zip(*(_stated(dataset, index) for index in indexes), strict=True)
        return cls(tuple(names), units, dataset.nodata, scales, offsets)

    def scaling(self, channel: int) -> tuple[float, float]:
        """The scale and the offset from stored values to physical ones."""
        scale = self.scales[channel] if self.scales else 1.0
        return scale, self.offsets[channel] if self.offsets else 0.0


def _stated(dataset: Any, index: int) -> tuple[str, float, float]:
    """GDAL's own unit, scale and offset, or else the tags that netCDF's conventions give them."""
    tags = {key.lower(): value for key, value in (dataset.tags() | dataset.tags(index)).items()}
    scale, offset = dataset.scales[index - 1], dataset.offsets[index - 1]
    # A tool that unpacks integers to floats often leaves these tags behind.
    if (scale, offset) == (1, 0) and 'int' in dataset.dtypes[index - 1]:
        try:
            scale, offset = float(tags.get('scale_factor', 1)), float(tags.get('add_offset', 0))
        except ValueError as error:
            raise OSError(f'the scale_factor or add_offset of band {index} is no number') from error
    return dataset.units[index - 1] or tags.get('units') or tags.get('unit', ''), scale, offset
