"""Times the command on one scene in tiles, in strips, and in SNAP's one strip for each band."""

import argparse
import resource
import tempfile
from pathlib import Path
from typing import Any

import numpy as np
import rasterio
from paving import PLACE, pave
from timing import PREDICT, timed

WIDTH, ROWS = 25_000, 512
TILES = {'tiled': True, 'blockxsize': ROWS, 'blockysize': ROWS}
DEFLATE = {'compress': 'deflate', 'zlevel': 1}


def forms(height: int) -> dict[str, tuple[int, dict[str, Any]]]:
    """The number of bands, and GDAL's creation options."""
    one_strip = {'interleave': 'band', 'blockysize': height, 'endianness': 'big'}
    return {
        'tiles': (1, TILES),
        'strips': (1, {}),
        'deflated tiles': (1, TILES | DEFLATE),
        'deflated strips': (1, DEFLATE),
        'two float bands in tiles': (2, TILES | {'interleave': 'band'}),
        'two float bands, a strip each': (2, one_strip),
    }


def store(source: Path, path: Path, count: int, options: dict[str, Any]) -> None:
    dtype = 'uint16' if count == 1 else 'float32'
    with (
        rasterio.Env(GDAL_CACHEMAX=200_000_000),
        rasterio.open(source) as scene,
        rasterio.open(
            path, 'w', 'GTiff', WIDTH, scene.height, count, dtype=dtype, **PLACE, **options
        ) as copy,
    ):
        copy.descriptions = ('Amplitude_VH', 'Amplitude_VV')[-count:]
        for band, top in np.ndindex(count, -(-scene.height // ROWS)):
            window = ((top * ROWS, min((top + 1) * ROWS, scene.height)), (0, WIDTH))
            copy.write(scene.read(1, window=window).astype(dtype), band + 1, window=window)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument('model')
    parser.add_argument('data', type=Path)
    parser.add_argument('--rows', type=int, nargs='+', default=[1_700, 17_000])
    options = parser.parse_args()

    with tempfile.TemporaryDirectory() as folder:
        source, scene = Path(folder, 'source.tif'), Path(folder, 'scene.tif')
        for height in options.rows:
            pave(source, options.data, WIDTH, height, 'uint16')
            for title, form in forms(height).items():
                store(source, scene, *form)
                before = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
                seconds, peak = timed(*PREDICT, options.model, scene, '--out', f'{folder}/out')
                cpu = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before
                print(f'{height} rows, {title}: {seconds:.1f} s, {cpu:.1f} CPU s, {peak:.2f} GB')


if __name__ == '__main__':
    main()
