"""Time and memory of labels, scores and captions, at a usual size and at ten times that."""

import argparse
import json
import resource
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
import rasterio
from PIL import Image

from mmorbit.api import check
from mmorbit.evaluation.outcomes import outcomes
from mmorbit.evaluation.scores import evaluate
from mmorbit.ops.drawing import draw_boxes

Job = Callable[[], object]
SIDE, DEGREES, SHIPS = 64, 1e-4, 5
RANDOM = np.random.default_rng(0)


def noise() -> np.ndarray:
    return RANDOM.integers(1, 99, (SIDE, SIDE), np.uint8)


def rasters_with_ships(folder: Path, count: int, files: int) -> Job:
    """A grid of rasters, whose ships are shared out among `files` that are named after none."""
    features = []
    for number in range(count):
        west, north = np.multiply(divmod(number, 50), 2 * SIDE * DEGREES).tolist()
        grid = rasterio.Affine(DEGREES, 0, west, 0, -DEGREES, north)
        shape = ('GTiff', SIDE, SIDE, 1, 'EPSG:4326', grid, 'uint8')
        with rasterio.open(folder / f'tile{number}.tif', 'w', *shape) as raster:
            raster.write(noise(), 1)
        for top in range(2, 2 + 10 * SHIPS, 10):
            corners = [(5, top), (25, top), (25, top + 8), (5, top + 8), (5, top)]
            ring = [(west + x * DEGREES, north - y * DEGREES) for x, y in corners]
            geometry = {'type': 'Polygon', 'coordinates': [ring]}
            features.append({'geometry': geometry, 'properties': {'class': 'ship'}})
    for number, some in enumerate(np.array_split(np.array(features), files)):
        (folder / f'ships{number}.geojson').write_text(json.dumps({'features': some.tolist()}))
    return partial(checked, folder, count)


def equal_names(folder: Path, count: int) -> Job:
    for number in range(count):
        for kind in ('images', 'labels'):
            (folder / f'scene{number}' / kind).mkdir(parents=True)
        Image.fromarray(noise()).save(folder / f'scene{number}/images/image.png')
        (folder / f'scene{number}/labels/image.txt').write_text('0 .5 .5 .2 .2')
    return partial(checked, folder, count)


def checked(folder: Path, images: int) -> None:
    result = check(folder)
    if not result.trainable or sum(result.images.values()) != images:
        raise SystemExit(f'Expected {images} images, and got {result}')


def crowded_image(folder: Path, count: int) -> Job:
    """Three detections to a target."""
    places = RANDOM.uniform(0, 60 * count**0.5, (count, 2))
    common = {'image_id': 1, 'category_id': 1, 'iscrowd': 0, 'area': 400}
    targets = [common | {'id': n, 'bbox': [*at, 20, 20]} for n, at in enumerate(places.tolist(), 1)]
    guesses = np.repeat(places, 3, axis=0) + RANDOM.normal(0, 2, (3 * count, 2))
    found = [common | {'bbox': [*at, 20, 20], 'score': RANDOM.random()} for at in guesses.tolist()]
    truth = {'images': [{'id': 1}], 'categories': [{'id': 1}], 'annotations': targets}
    return lambda: outcomes(evaluate(truth, found), 0.5)


def captioned(folder: Path, count: int, name: str) -> Job:
    corners = RANDOM.uniform(500, 1500, (count, 2))
    boxes, picture = np.hstack([corners, corners + 20]), Image.new('L', (2048, 2048))
    captions = [f'{name} {score:.2f}' for score in RANDOM.random(count)]
    return partial(draw_boxes, picture, boxes, [0] * count, captions)


JOBS: dict[str, tuple[int, Callable[[Path, int], Job]]] = {
    'rasters under one GeoJSON': (200, partial(rasters_with_ships, files=1)),
    'rasters, a GeoJSON each': (200, lambda top, count: rasters_with_ships(top, count, count)),
    'images of one name': (500, equal_names),
    'targets scored in one image': (500, crowded_image),
    'captions': (50, partial(captioned, name='ship')),
    'Cyrillic captions': (50, partial(captioned, name='судно')),
    'Chinese captions': (50, partial(captioned, name='货船')),
}


def measure(name: str, count: int) -> None:
    with tempfile.TemporaryDirectory() as folder:
        job = JOBS[name][1](Path(folder), count)
        wall, cpu = time.perf_counter(), time.process_time()
        job()
        wall, cpu = time.perf_counter() - wall, time.process_time() - cpu
    megabytes = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
    print(f'{count:>6} {name}: {wall:.2f} s ({cpu:.2f} s of CPU), {megabytes:.0f} MB', flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument('--only', nargs=2, metavar=('JOB', 'COUNT'), help='one size of one job')
    if only := parser.parse_args().only:
        measure(only[0], int(only[1]))
        return
    for name, (usual, _) in JOBS.items():
        for count in (usual, 10 * usual):  # a process each, for its own peak of memory
            subprocess.run([sys.executable, __file__, '--only', name, str(count)], check=True)


if __name__ == '__main__':
    main()
