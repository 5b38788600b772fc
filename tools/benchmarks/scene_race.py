"""Times and scores `mmorbit predict` on a scene, beside SAHI with Ultralytics on a CPU."""

import argparse
import json
import sys
import tempfile
import time
from pathlib import Path

from paving import HOLDS_SSDD_ONCE, pave, scene_scores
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
    parser.add_argument('--back-ends', nargs='+', choices=BACK_ENDS, default=BACK_ENDS)
    parser.add_argument('--size', type=int, nargs=2, default=HOLDS_SSDD_ONCE)
    options = parser.parse_args()

    def report(title: str, call: float, command: tuple[float, float], out: Path) -> None:
        scores = scene_scores(labels, json.loads((out / 'detections.json').read_bytes()))
        rate = labels.width * labels.height / 1e6 / call
        line = '{}: call {:.1f} Mpx/s; command {:.1f} s and {:.2f} GB; {}'
        print(line.format(title, rate, *command, scores), flush=True)

    with tempfile.TemporaryDirectory() as folder:
        width, height = options.size
        labels = pave(scene := Path(folder, 'scene.tif'), options.data, width, height, 'uint8')
        peer = (options.yolo_python, Path(__file__).parent / 'peers/sliced.py', options.yolo)
        for back_end in options.back_ends:
            (out := Path(folder, back_end)).mkdir()
            timed(*peer, back_end)  # exports it
            command = timed(*peer, back_end, scene, out)
            report(f'SAHI on {back_end}', float((out / 'seconds').read_text()), command, out)
        command = timed(*PREDICT, options.model, scene, '--out', out := Path(folder, 'ours'))
        detector = mmorbit.Detector(options.model)
        started = time.perf_counter()
        detector(scene)
        report('mmorbit', time.perf_counter() - started, command, out)


if __name__ == '__main__':
    main()
