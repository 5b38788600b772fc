"""Trains Ultralytics' nano model for race.py. Run it with the Python that has Ultralytics."""

import json
import os
import sys
from pathlib import Path

os.environ['YOLO_OFFLINE'] = 'true'  # no usage reports and no downloads

import torch
from ultralytics import YOLO


def main(course: Path, work: Path, start: str, minutes: float, size: int, test_size: int) -> None:
    model = YOLO(start)
    # On a CPU it would leave one core unused.
    threads = len(os.sched_getaffinity(0))
    model.add_callback('on_train_start', lambda trainer: torch.set_num_threads(threads))
    model.train(
        data=course / 'yolo.yaml',
        time=minutes / 60,
        imgsz=size,
        nbs=16,  # a step for each batch; the default of 64 leaves a short run few steps
        cache='ram',
        val=False,
        plots=False,
        project=work,
        name='run',
        exist_ok=True,
    )
    results = YOLO(work / 'run/weights/last.pt').predict(
        course / 'images/test', imgsz=test_size, conf=0.001, stream=True, verbose=False
    )
    found = []
    for result in results:
        some = result.boxes if result.obb is None else result.obb
        corners = [None] * len(some) if result.obb is None else some.xyxyxyxy.flatten(1).tolist()
        rows = zip(some.cls.tolist(), some.conf.tolist(), some.xyxy.tolist(), corners, strict=True)
        found += [(result.path, result.names[int(label)], *rest) for label, *rest in rows]
    (work / 'detections.json').write_text(json.dumps(found))


if __name__ == '__main__':
    course, work, start, minutes, *sizes = sys.argv[1:]
    main(Path(course), Path(work), start, float(minutes), *map(int, sizes))
