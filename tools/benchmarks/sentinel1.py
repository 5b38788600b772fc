"""Ships found in OpenSARShip's chips, and false ships on land, beside a CFAR at several thresholds.

A chip is too small to be a scene, so each is set into simulated speckle of its own level. Both
detectors get the same pixels, with both polarisations where the chip has them.
"""

import argparse
import csv
import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
import rasterio
from open_sea import bands_of, rim_levels, speckle
from paving import PLACE
from peers import cfar

import mmorbit

SIDE = 256
REACH = 4  # pixels from a chip's centre to the box that finds its ship
LENGTHS = (0, 60, 100, 200, 500)
ROUGH = '36F7'
Finder = Callable[[np.ndarray], list[tuple]]  # a box, a length and a width for each detection


def set_in_speckle(chip: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    _, height, width = chip.shape
    scene = speckle((len(chip), SIDE, SIDE), rng) * rim_levels(chip)
    top, left = (SIDE - height) // 2, (SIDE - width) // 2
    scene[:, top : top + height, left : left + width] = chip
    return scene


def by_model(detector: mmorbit.Detector, bands: np.ndarray) -> list[tuple]:
    count, height, width = bands.shape
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder, 'scene.tif')
        with rasterio.open(
            file, 'w', 'GTiff', width, height, count, dtype='float32', **PLACE
        ) as out:
            out.write(bands)
            out.descriptions = ('VH', 'VV')[-count:]
        return [(one.box, one.length, one.width) for one in detector(file)]


def by_cfar(threshold: float, known: dict[int, np.ndarray], bands: np.ndarray) -> list[tuple]:
    if id(bands) not in known:
        known[id(bands)] = cfar.contrast(bands)
    return [(box, np.nan, None) for box in cfar.boxes_over(known[id(bands)], threshold)]


def report(title: str, find: Finder, ships: list[dict], land: list[np.ndarray]) -> None:
    hits, others, in_speckle = [], 0, 0
    for ship in ships:
        found = find(ship['scene'])
        gaps = [abs(np.clip(SIDE / 2, box[:2], box[2:]) - SIDE / 2).max() for box, *_ in found]
        hit = found.pop(np.argmin(gaps)) if min(gaps, default=np.inf) <= REACH else None
        hits.append(hit)
        offsets = [abs(np.add(box[:2], box[2:]) - SIDE).max() for box, *_ in found]
        others += len(found)
        in_speckle += sum(offset > ship['side'] for offset in offsets)
    seen = np.array([hit is not None for hit in hits])
    truth = np.array([float(ship['ais_length_m']) for ship in ships])
    errors = np.array([hit[1] if hit else np.nan for hit in hits])[seen & (truth > 0)]
    errors = errors / truth[seen & (truth > 0)] - 1
    rough = np.array([ship['file'].startswith(ROUGH) for ship in ships])
    groups = np.digitize(truth, LENGTHS, right=True)
    by_length = [f'{seen[groups == n].sum()}/{(groups == n).sum()}' for n in range(len(LENGTHS))]
    false = sum(len(find(tile)) for tile in land) / max(sum(tile.size for tile in land), 1) * 1e6
    print(
        f'{title}: recall {seen.mean():.1%}, in the rough sea {seen[rough].mean():.1%}; '
        f'of unknown length and up to {LENGTHS[1:]} m {", ".join(by_length)}; '
        f'{others} other detections, {in_speckle} of them in the speckle; '
        f'length {np.median(errors):+.1%} (off by {np.median(abs(errors)):.1%}); '
        f'{sum(bool(hit and hit[2]) for hit in hits)} widths; on land {false:.2f} a megapixel',
        flush=True,
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument('opensarship', type=Path, help='with chips/ and ships.csv')
    parser.add_argument('models', nargs='*')
    parser.add_argument('--land', type=Path, nargs='+', default=[], help='tiles with no ships')
    parser.add_argument('--cfar', type=float, nargs='*', default=[4, 5, 6, 8, 10])
    parser.add_argument('--band', help="the models' only one")
    parser.add_argument('--score-thr', type=float)
    options = parser.parse_args()

    rng, land = np.random.default_rng(0), [bands_of(file)[:1] for file in options.land]
    ships = list(csv.DictReader((options.opensarship / 'ships.csv').read_text().splitlines()))
    for ship in ships:
        chip = bands_of(options.opensarship / 'chips' / ship['file'])
        ship |= {'scene': set_in_speckle(chip, rng), 'side': max(chip.shape)}
    for model in options.models:
        detector = mmorbit.Detector(
            model, units='amplitude', band=options.band, score_thr=options.score_thr
        )
        report(model, partial(by_model, detector), ships, land)
    known: dict[int, np.ndarray] = {}
    for threshold in options.cfar:
        report(f'CFAR at {threshold:g} spreads', partial(by_cfar, threshold, known), ships, land)


if __name__ == '__main__':
    main()
