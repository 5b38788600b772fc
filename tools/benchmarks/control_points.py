"""Leaves out each ground control point of a scene in turn, and reports how far off it is placed."""

import argparse
from pathlib import Path

import numpy as np

from mmorbit.imagery.georeference import Georeference, spline_through
from mmorbit.imagery.raster import open_with_gdal


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument('scene', type=Path)
    with open_with_gdal(parser.parse_args().scene) as dataset:
        (points, crs), size = dataset.gcps, (dataset.width, dataset.height)
    misses = []
    for point in points:
        with spline_through([other for other in points if other is not point], crs) as spline:
            place, pixel = Georeference(spline, crs, size), np.array([[point.col, point.row]])
            off = place.to_pixels(np.array([[point.x, point.y]]), crs) - pixel
            misses.append(np.linalg.norm(place.metres(pixel)[0] @ off[0]))
    median, ninetieth = np.percentile(misses, [50, 90])
    print(f'{len(points)} points: median {median:.1f} m, 90th percentile {ninetieth:.1f} m')


if __name__ == '__main__':
    main()
