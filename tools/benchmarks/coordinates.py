"""How far off scenes' coordinates are: from their geotransform, or their control points."""

import argparse
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
from rasterio.warp import transform

from mmorbit.inference.writers.records import DIGITS
from mmorbit.io.gdal import open_with_gdal
from mmorbit.io.georeference import WGS84, Georeference, swath_through
from mmorbit.io.readers import open_product


def pixels_off(place: Georeference, dataset: Any) -> np.ndarray:
    """Random places as they are written, taken back through the file's own transform."""
    pixels = np.random.default_rng(0).uniform(0, place.size, (1000, 2))
    written = place.to_world(pixels).round(DIGITS['latitude'])
    back = ~dataset.transform @ np.array(transform(WGS84, dataset.crs, *written.T))
    return np.linalg.norm(np.transpose(back) - pixels, axis=1)


def metres_off(place: Georeference, points: list[Any]) -> Iterator[float]:
    """Each control point, where it is taken to be, by the spline through all the others."""
    pixels = np.array([(point.col, point.row) for point in points])
    places = place.to_world(pixels)
    for left_out in np.eye(len(points), dtype=bool):
        spline = swath_through(pixels[~left_out], places[~left_out], place.size)
        off = spline.to_pixels(places[left_out]) - pixels[left_out]
        yield float(np.linalg.norm(place.metres(pixels[left_out])[0] @ off[0]))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument('scenes', nargs='+', type=Path)
    for path in parser.parse_args().scenes:
        with open_with_gdal(path) as dataset, open_product(path) as product:
            if not (place := product.georeference):
                print(f'{path.name}: not georeferenced')
            elif dataset.crs and not dataset.transform.is_identity:
                print(f'{path.name}: at most {pixels_off(place, dataset).max():.4f} px')
            else:
                misses = np.percentile(list(metres_off(place, dataset.gcps[0])), [50, 90])
                print('{}: median {:.1f} m, 90th percentile {:.1f} m'.format(path.name, *misses))


if __name__ == '__main__':
    main()
