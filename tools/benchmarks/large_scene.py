"""Times `mmorbit predict` on a 16-bit scene that is paved with a folder's test images."""

import argparse
import resource
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from itertools import cycle
from pathlib import Path

import numpy as np
import rasterio
from course import survey_of
from PIL import Image

from mmorbit.imagery.radiometry import LEAST_INTEGER_CLUTTER, clutter_level

STRIP, CLUTTER = 256, 100
PLACE = {'crs': 32631, 'transform': rasterio.Affine(10, 0, 400_000, 0, -10, 5e6)}


def pavers(data: Path) -> Iterator[np.ndarray]:
    """A scene has one gain, so each image is brought to the same clutter level."""
    for image in survey_of(data).split('test'):
        grey = np.array(Image.open(image.file).convert('L'), np.float32)
        if len(grey) >= STRIP:
            gain = CLUTTER / max(clutter_level(grey), LEAST_INTEGER_CLUTTER)
            yield (gain * grey[:STRIP]).astype(np.uint16)


def write_scene(path: Path, data: Path, width: int, height: int) -> None:
    images = cycle(pavers(data))
    with rasterio.open(path, 'w', 'GTiff', width, height, 1, dtype='uint16', **PLACE) as scene:
        for top in range(0, height, STRIP):
            row = [next(images)]
            while sum(image.shape[1] for image in row) < width:
                row.append(next(images))
            strip = np.hstack(row)[: height - top, :width]
            scene.write(strip, 1, window=((top, top + len(strip)), (0, width)))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument('model')
    parser.add_argument('data', type=Path)
    parser.add_argument('--size', type=int, nargs=2, default=(25_000, 17_000))
    options = parser.parse_args()

    with tempfile.TemporaryDirectory() as folder, rasterio.Env(GDAL_CACHEMAX=50):
        write_scene(scene := Path(folder, 'scene.tif'), options.data, *options.size)
        started = time.perf_counter()
        command = ['mmorbit', 'predict', options.model, str(scene), '--out', f'{folder}/out']
        subprocess.run([sys.executable, '-m', *command], check=True)
        seconds = time.perf_counter() - started
    peak = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss / 1e6
    print(f'{seconds:.1f} s, {np.prod(options.size) / 1e6 / seconds:.1f} Mpx/s, {peak:.2f} GB')


if __name__ == '__main__':
    main()
