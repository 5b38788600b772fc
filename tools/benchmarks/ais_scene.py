"""Times a whole simulated Sentinel-1 scene of the Dutch coast, with and without a day's AIS."""

import argparse
import io
import resource
import tempfile
import zipfile
from pathlib import Path

import numpy as np
import rasterio
import shapely
from rasterio.features import rasterize
from sentinel1_product import SPACING, write_product
from timing import PREDICT, timed
from traffic import START, Swath, Traffic, simulate

from mmorbit.io.plane import ground
from mmorbit.io.readers import open_product
from mmorbit.maritime.coast import Coast

SWATH = Swath(3.6, 52.3)
SEA, LAND, SHIP = 80, 200, 1200  # amplitudes
STRIP, BLOCK = 1000, 10  # pixels; land is drawn in blocks
OTHER_SHIPS = 15_000
HEADER = (
    'MMSI,BaseDateTime,LAT,LON,SOG,COG,Heading,VesselName,IMO,CallSign,VesselType,Status,Length,'
    'Width,Draft,Cargo,TransceiverClass\n'
)
ROW = '{0},{1},{2},{3},{4},{5},511.0,SIMULATED {0},IMO0000000,WDX0000,70,0,{6},20,7.5,70,A\n'


def write_scene(folder: Path, traffic: Traffic) -> Path:
    product, image = write_product(folder, SWATH)
    with open_product(product) as opened:
        place = opened.georeference
        assert place
        land, (width, height) = Coast(place).land, place.size
        corners = np.array([(0, 0), (width, 0), (0, height), (width, height)])
        on_ground = np.c_[ground(place, place.to_world(corners)), np.ones(4)]
    to_blocks = np.linalg.lstsq(on_ground, corners / BLOCK)[0]
    land = shapely.transform(land, lambda points: points @ to_blocks[:2] + to_blocks[2])
    levels = rasterize(
        land, (height // BLOCK, width // BLOCK), SEA, default_value=LAND, dtype='uint8'
    )
    rng = np.random.default_rng(0)
    speckle = np.sqrt(rng.gamma(4.4, 1 / 4.4, (STRIP, width))).astype(np.float32)
    with rasterio.Env(GDAL_CACHEMAX=50), rasterio.open(image, 'r+') as file:
        for top in range(0, height, STRIP):
            strip = levels[top // BLOCK :][: STRIP // BLOCK].repeat(BLOCK, 0).repeat(BLOCK, 1)
            hulls = _hulls(traffic)
            grid = rasterio.Affine(SPACING, 0, 0, 0, SPACING, top * SPACING)
            strip = rasterize(
                hulls, out=strip.astype(np.uint16), transform=grid, default_value=SHIP
            )
            pixels = strip * np.roll(speckle, rng.integers(width), axis=1)
            file.write(pixels.astype(np.uint16), 1, window=((top, top + STRIP), (0, width)))
    return product


def _hulls(traffic: Traffic) -> np.ndarray:
    angles = np.arange(len(traffic.points))
    half = np.c_[np.sin(angles), np.cos(angles)] * traffic.lengths[:, None] * 0.4
    keels = shapely.linestrings(np.stack([traffic.points - half, traffic.points + half], axis=1))
    return shapely.buffer(keels, 10 + traffic.lengths / 15)


def write_day(path: Path, traffic: Traffic, count: int) -> None:
    """In MarineCadastre's layout, zipped. The other rows are of moored ships, far and near."""
    rng = np.random.default_rng(0)
    moorings = rng.uniform((45, -8), (60, 15), (OTHER_SHIPS, 2))
    others = count - len(traffic.rows) + 1
    midnight = np.datetime64(int(START), 's').astype('datetime64[D]')
    with (
        zipfile.ZipFile(path, 'w', zipfile.ZIP_DEFLATED, compresslevel=1) as archive,
        io.TextIOWrapper(archive.open('ais.csv', 'w', force_zip64=True)) as file,
    ):
        file.write(HEADER)
        file.writelines(ROW.format(*row.split(',')) for row in traffic.rows[1:])
        for second, size in enumerate(np.diff(np.linspace(0, others, 86_401, dtype=int))):
            stamp = str(midnight + np.timedelta64(second, 's'))
            ships = rng.integers(OTHER_SHIPS, size=size)
            places = (moorings[ships] + rng.normal(0, 1e-4, (size, 2))).round(5).tolist()
            file.writelines(
                ROW.format(366_000_000 + ship, stamp, *place, 0.0, 123.4, 12)
                for ship, place in zip(ships.tolist(), places, strict=True)
            )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument('--rows', type=int, default=8_000_000)
    parser.add_argument('--inputs', type=Path, help='keep the scene and the AIS here, for a rerun')
    parser.add_argument('--out', type=Path, help='keep the results in this new folder')
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        folder = options.inputs or Path(scratch)
        if not (ais := folder / 'ais.zip').exists():
            write_scene(folder, traffic := simulate(0, SWATH))
            write_day(ais, traffic, options.rows)
        out = options.out or Path(scratch)
        runs = {'with land': ['--keep-land'], 'plain': [], 'with AIS': ['--ais', str(ais)]}
        for title, more in runs.items():
            before = resource.getrusage(resource.RUSAGE_CHILDREN)
            seconds, peak = timed(
                *PREDICT,
                'sar-ships',
                next(folder.glob('*.SAFE')),
                '--out',
                out / title,
                *more,
            )
            cpu = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - sum(before[:2])
            print(f'{title}: {seconds:.1f} s, {cpu:.1f} CPU s, {peak:.2f} GB', flush=True)


if __name__ == '__main__':
    main()
