"""How many matches are right on simulated traffic, beside matching to the nearest neighbour."""

import argparse
import tempfile
from collections import defaultdict
from dataclasses import asdict
from pathlib import Path

import numpy as np
from scipy.spatial import KDTree
from sentinel1_product import write_product
from traffic import START, Swath, Traffic, simulate

from mmorbit.io.plane import on_globe
from mmorbit.io.readers import open_product
from mmorbit.io.vectors import frame_of
from mmorbit.maritime.identifying import Identifier
from mmorbit.maritime.reports import seconds_of
from mmorbit.maritime.viewing import viewing_of

RADII = (250, 500, 1000, 2000)  # metres, for the nearest neighbour


def ours(traffic: Traffic, swath: Swath, folder: Path, geometry: bool = True) -> list[dict]:
    """The detections, as `predict --ais` identifies them."""
    (ais := folder / 'ais.csv').write_text('\n'.join(traffic.rows))
    with open_product(path := write_product(folder, swath)[0]) as product:
        place, viewing = product.georeference, viewing_of(product, path.name)
        assert place and viewing
        record: dict = {'file': path.name, 'acquired': product.acquired, 'georeferenced': True}
        record |= dict.fromkeys(('footprint', 'searched'), frame_of(place).wkt)
        record['centre'] = place.to_world(place.centre)[0]
    record['viewing'] = asdict(viewing) if geometry else None
    record['detections'] = [
        {'longitude': east, 'latitude': north, 'length': length}
        for (east, north), length in zip(
            swath.degrees(traffic.points), traffic.lengths, strict=True
        )
    ]
    Identifier([ais], None, None)([record])
    return record['detections']


def nearest(traffic: Traffic, swath: Swath) -> dict[int, np.ndarray]:
    """For each radius, the MMSIs. Tracks are interpolated, and the nearest pairs go first."""
    tracks = defaultdict(list)
    for row in traffic.rows[1:]:
        mmsi, time, north, east, *_ = row.split(',')
        tracks[int(mmsi)].append((seconds_of(time), float(east), float(north)))
    columns = (np.array(sorted(track)).T for track in tracks.values())
    places = [[np.interp(START + 12.5, times, one) for one in both] for times, *both in columns]
    trees = (KDTree(on_globe(one)) for one in (swath.degrees(traffic.points), np.array(places)))
    pairs = KDTree.sparse_distance_matrix(*trees, max(RADII), output_type='ndarray')
    mmsis, distances = np.zeros(len(traffic.points), int), np.full(len(traffic.points), np.inf)
    free = dict(enumerate(tracks))
    for one, ship, distance in np.sort(pairs, order='v'):
        if not mmsis[one] and ship in free:
            mmsis[one], distances[one] = free.pop(ship), distance
    return {radius: mmsis * (distances <= radius) for radius in RADII}


def mmsis_of(detections: list[dict]) -> np.ndarray:
    return np.array([int(one.get('mmsi', 0)) for one in detections])


def shares(given: np.ndarray, true: np.ndarray) -> dict[str, float]:
    right = given == true
    return {
        'matches right': right[given > 0].mean(),
        'broadcasting found': right[true > 0].mean(),
        'called silent rightly': right[given == 0].mean(),
        'silent found': right[true == 0].mean(),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument('--seeds', type=int, nargs=2, default=(100, 110), metavar=('FROM', 'TO'))
    parser.add_argument('--ships', type=int, default=800)
    options = parser.parse_args()
    given, truths, confidences = defaultdict(list), [], []
    for seed in range(*options.seeds):
        swath = Swath(heading=(-14, 194)[seed % 2])
        truths.append((traffic := simulate(seed, swath, options.ships)).mmsis)
        for title, geometry in (('mmorbit', True), ('mmorbit, geometry withheld', False)):
            with tempfile.TemporaryDirectory() as folder:
                found = ours(traffic, swath, Path(folder), geometry)
            given[title].append(mmsis_of(found))
            confidences += [one.get('confidence', 0) for one in found] * geometry
        for radius, mmsis in nearest(traffic, swath).items():
            given[f'nearest within {radius} m'].append(mmsis)
    true = np.concatenate(truths)
    print(f'Simulated: {len(true)} detections, {(true == 0).sum()} of them silent')
    for title, parts in given.items():
        told = shares(np.concatenate(parts), true)
        print(f'{title}:', ', '.join(f'{name} {share:.2%}' for name, share in told.items()))
    right = np.concatenate(given['mmorbit']) == true
    bins = np.digitize(confidences, (0.6, 0.9, 0.99))
    for number, title in enumerate(('under 0.6', '0.6 to 0.9', '0.9 to 0.99', 'over 0.99')):
        some = right[bins == number]
        print(f'confidence {title}: {some.mean():.1%} of {len(some)} right')


if __name__ == '__main__':
    main()
