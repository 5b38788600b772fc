"""Times the command and the Python call on a chip, a thousand chips and 16-bit scenes."""

import argparse
import shutil
import tempfile
import time
from itertools import cycle, islice
from pathlib import Path

from course import survey_of
from paving import pave
from timing import PREDICT, timed

import mmorbit

CHIPS = 1000
SCENES = ((12_500, 8_500), (25_000, 17_000))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument('model')
    parser.add_argument('data', type=Path)
    options = parser.parse_args()

    with tempfile.TemporaryDirectory() as folder:
        (chips := Path(folder, 'chips')).mkdir()
        images = islice(cycle(survey_of(options.data).split('test')), CHIPS)
        files = [
            Path(shutil.copy(image.file, chips / f'{number}{Path(image.file).suffix}'))
            for number, image in enumerate(images)
        ]
        jobs = {'one chip': (files[0], files[:1]), f'{CHIPS} chips': (chips, files)}
        for width, height in SCENES:
            pave(scene := Path(folder, f'{width}.tif'), options.data, width, height, 'uint16')
            jobs[f'{width} x {height} px'] = (scene, [scene])
        detector = mmorbit.Detector(options.model)
        for title, (path, files) in jobs.items():
            seconds, peak = timed(*PREDICT, options.model, path, '--out', f'{folder}/{title}')
            started = time.perf_counter()
            count = sum(len(detector(file)) for file in files)
            call = time.perf_counter() - started
            print(
                f'{title}: command {seconds:.2f} s, {peak:.2f} GB; call {call:.3f} s; {count} found'
            )


if __name__ == '__main__':
    main()
