"""A Sentinel-1 GRD product of a simulated swath, laid out as one that is downloaded."""

from pathlib import Path

import numpy as np
import rasterio
from rasterio.control import GroundControlPoint
from traffic import SIZE, Swath

from mmorbit.io.readers.sentinel1 import GRID_FIELDS

NAME = 'S1A_IW_GRDH_1SDV_{0}T173000_{0}T173025_054550_06A3B1_ABCD.SAFE'
STEM = 's1a-iw-grd-vv-{0}t173000-{0}t173025-054550-06a3b1-001'
SPACING = 10


def write_product(
    folder: Path,
    swath: Swath,
    pixels: np.ndarray | None = None,
    date: str = '20240630',
    spacing: float = SPACING,
) -> tuple[Path, Path]:
    """The product, and its image: `pixels` from the swath's corner, or else a whole blank one."""
    height, width = (SIZE[::-1] / spacing).astype(int).tolist() if pixels is None else pixels.shape
    grid = np.dstack(np.meshgrid(np.linspace(0, width, 21), np.linspace(0, height, 10))).reshape(
        -1, 2
    )
    rows = np.c_[
        grid,
        swath.degrees(grid * spacing),
        np.zeros(len(grid)),
        swath.incidence(grid[:, 0] * spacing),
    ]
    product, stem = folder / NAME.format(date), STEM.format(date)
    for name in ('annotation', 'measurement'):
        (product / name).mkdir(parents=True)
    fields = (''.join(map('<{0}>{1}</{0}>'.format, GRID_FIELDS, row, strict=True)) for row in rows)
    points = ''.join(f'<geolocationGridPoint>{one}</geolocationGridPoint>' for one in fields)
    (product / f'annotation/{stem}.xml').write_text(f'<product>{points}</product>')
    gcps = [GroundControlPoint(line, pixel, *place) for pixel, line, *place, _ in rows.tolist()]
    image, place = product / f'measurement/{stem}.tiff', {'crs': 'EPSG:4326', 'gcps': gcps}
    with rasterio.open(
        image, 'w', 'GTiff', width, height, 1, dtype='uint16', sparse_ok=True, **place
    ) as file:
        if pixels is not None:
            file.write(pixels, 1)
    return product, image
