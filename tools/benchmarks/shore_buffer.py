"""Times `--exclude` with `--shore-buffer` for a long coast, in a scene of 25,000 x 17,000 px."""

import argparse
import resource
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import numpy as np
import pyogrio.raw
import rasterio
import shapely

from mmorbit.inference.regions import Region, search_area
from mmorbit.inference.scene import Scene
from mmorbit.io.radiometry import Rule
from mmorbit.io.readers import open_product
from mmorbit.model_file.preprocess import Preprocess
from mmorbit.ops.tiling import grid

SIZE, GRID = (25_000, 17_000), rasterio.Affine(10, 0, 400_000, 0, -10, 5e6)
BUFFER, DETECTIONS, ISLAND_VERTICES = 500, 5000, 50


def coast(vertices: int) -> list[shapely.Polygon]:
    """In pixels: a mainland with ragged inlets, and islands that have a third of the vertices."""
    rng, count = np.random.default_rng(0), 2 * vertices // 3
    inlets = rng.normal(size=count).cumsum()
    shore = np.c_[12_000 + 3000 * inlets / inlets.std(), np.linspace(-500, 17_500, count)]
    centres = shapely.points(rng.random((vertices // 3 // ISLAND_VERTICES, 2)) * SIZE)
    islands = shapely.buffer(centres, 20, quad_segs=ISLAND_VERTICES // 4)
    return [shapely.Polygon([*shore, (40_000, 17_500), (40_000, -500)]), *islands]


def measure(scene_file: Path, land: Path) -> str:
    with open_product(scene_file) as product:
        scene = Scene('scene', product, Preprocess(Rule()), None, None)
        started = time.process_time()
        area = search_area(scene, None, Region(land), BUFFER)
        area.meets(np.array(grid(scene.extent, 1280))[:, 1])
        kept = area.holds(np.random.default_rng(0).random((DETECTIONS, 2)) * SIZE).mean()
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6
    return f'{time.process_time() - started:.1f} CPU s, peak {peak:.2f} GB; {kept:.0%} is sea'


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument('--vertices', type=int, nargs='+', default=[100_000, 1_000_000])
    options = parser.parse_args()

    with tempfile.TemporaryDirectory() as folder:
        scene, land = Path(folder, 'scene.tif'), Path(folder, 'land.shp')
        place = {'crs': 32731, 'transform': GRID, 'tiled': True, 'sparse_ok': True}
        rasterio.open(scene, 'w', 'GTiff', *SIZE, 1, dtype='uint16', **place).close()
        for vertices in options.vertices:
            shapes = shapely.transform(coast(vertices), lambda xy: np.transpose(GRID @ (*xy.T,)))
            kind = {'geometry_type': 'Polygon', 'crs': 'EPSG:32731'}
            pyogrio.raw.write(land, shapely.to_wkb(shapes), [], [], **kind)
            with ProcessPoolExecutor(1) as pool:  # for a peak of its own
                print(f'{vertices:,} vertices: {pool.submit(measure, scene, land).result()}')


if __name__ == '__main__':
    main()
