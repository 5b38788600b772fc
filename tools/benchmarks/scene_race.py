"""Times and scores `mmorbit predict` on a scene, beside SAHI with Ultralytics on a CPU."""

import argparse
import json
import sys
import tempfile
import time
from functools import partial
from pathlib import Path
from unittest.mock import patch

import open_sea
from paving import HOLDS_SSDD_ONCE, pave, scene_scores
from shapely import STRtree
from timing import PREDICT, timed

import mmorbit

BACK_ENDS = ('pytorch', 'onnx', 'openvino', 'openvino-int8')


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument('model')
    parser.add_argument('data', type=Path)
    parser.add_argument('yolo', type=Path, help="race.py's folder for a yolo entrant")
    parser.add_argument(
        '--yolo-python', default=sys.executable, help='with SAHI, OpenVINO and NNCF'
    )
    parser.add_argument('--back-ends', nargs='*', choices=BACK_ENDS, default=BACK_ENDS)
    parser.add_argument('--size', type=int, nargs=2, default=HOLDS_SSDD_ONCE)
    parser.add_argument('--open-sea', action='store_true', help='DATA is then OpenSARShip')
    options = parser.parse_args()

    def report(title: str, call: float, command: tuple[float, float], out: Path) -> None:
        found = json.loads((out / 'detections.json').read_bytes())
        scores = scene_scores(labels, found) if labels else f'{len(found)} detections'
        rate = width * height / 1e6 / call
        line = '{}: call {:.1f} Mpx/s; command {:.1f} s and {:.2f} GB; {}'
        print(line.format(title, rate, *command, scores), flush=True)

    with tempfile.TemporaryDirectory() as folder:
        width, height = options.size
        write = open_sea.write if options.open_sea else partial(pave, dtype='uint8')
        labels = write(scene := Path(folder, 'scene.tif'), options.data, width, height)
        peer = (options.yolo_python, Path(__file__).parent / 'peers/sliced.py', options.yolo)
        for back_end in options.back_ends:
            (out := Path(folder, back_end)).mkdir()
            timed(*peer, back_end)  # exports it
            command = timed(*peer, back_end, scene, out)
            report(f'SAHI on {back_end}', float((out / 'seconds').read_text()), command, out)
        command = timed(*PREDICT, options.model, scene, '--out', out := Path(folder, 'ours'))
        detector = mmorbit.Detector(options.model)
        started = time.perf_counter()
        found = detector(scene)
        report('mmorbit', time.perf_counter() - started, command, out)
        with patch('mmorbit.inference.skipping.MAX_SHARE', -1):
            started, every = time.perf_counter(), detector(scene)
        rate = width * height / 1e6 / (time.perf_counter() - started)
        kept = STRtree([one.shape for one in found]).query(
            [one.shape for one in every], 'intersects'
        )
        lost = len(every) - len(set(kept[0]))
        print(f'With no skipping: call {rate:.1f} Mpx/s; skipping loses {lost} of {len(every)}')


if __name__ == '__main__':
    main()
