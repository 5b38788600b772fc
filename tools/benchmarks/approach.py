"""Frames a second and id switches of `predict --sequence`, on rendered approaches of 200 frames.

A part is matched at mask IoU 0.5, and a switch is a match to another id than at its last match.
"""

import argparse
import json
import tempfile
import time
from pathlib import Path

import numpy as np
from PIL import Image

import mmorbit
from mmorbit.cli import main as command

MIN_AREA = 100  # pixels
OF_THE_BODY = ('body', 'thruster', 'docking_ring')


def counted(dataset: Path, found: Path) -> tuple[int, int, int]:
    """How many times a part is seen, is matched, and switches its id."""
    kinds = json.loads((dataset / 'models/models_info.json').read_text())['1']['parts']
    merged = np.array([0, *(len(kinds) if kinds[n] in OF_THE_BODY else int(n) for n in kinds)])
    last: dict[int, int] = {}
    seen = matched = switches = 0
    for file in sorted(dataset.glob('test/000000/parts/*.png')):
        parts, ids = merged[np.asarray(Image.open(file))], np.asarray(Image.open(found / file.name))
        for part in (np.flatnonzero(np.bincount(parts.ravel())[1:] >= MIN_AREA) + 1).tolist():
            seen, true = seen + 1, parts == part
            track = int(np.bincount(ids[true]).argmax())
            if track and 2 * (true & (ids == track)).sum() >= (true | (ids == track)).sum():
                matched, switches = matched + 1, switches + (last.get(part, track) != track)
                last[part] = track
    return seen, matched, switches


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument('model')
    parser.add_argument('--craft', type=int, default=3)
    parser.add_argument('--renders', type=Path, default='work_dirs/approaches')
    options = parser.parse_args()
    render = ['render', '--approach', f'--built-in={options.craft}', '--seed=9']
    command([*render, f'--out={options.renders}'])
    for dataset in sorted(options.renders.glob('bop/built-in-*'))[: options.craft]:
        with tempfile.TemporaryDirectory() as out:
            frames, started = (
                dataset / 'test/000000/rgb',
                (time.perf_counter(), time.process_time()),
            )
            mmorbit.predict(options.model, frames, out=out, sequence=True, masks=True)
            wall, cpu = np.subtract((time.perf_counter(), time.process_time()), started)
            seen, matched, switches = counted(dataset, Path(out, 'masks/instance/rgb'))
        print(
            f'{dataset.name}: {200 / wall:.1f} frames a second ({cpu:.0f} CPU s); '
            f'{switches} id switch(es) in {matched} matches, of {seen} parts seen'
        )


if __name__ == '__main__':
    main()
