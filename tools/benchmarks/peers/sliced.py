"""Runs SAHI for scene_race.py, or with no scene only exports its model."""

import json
import os
import sys
import time
from pathlib import Path

os.environ['YOLO_OFFLINE'] = 'true'  # no usage reports and no downloads
os.environ['NNCF_CI'] = os.environ['OPENVINO_TELEMETRY_OPTOUT'] = '1'  # nor from these two

import numpy as np
import torch
from sahi import AutoDetectionModel
from sahi.predict import get_sliced_prediction
from ultralytics import YOLO

TILE, OVERLAP = 512, 0.2  # its training size, and SAHI's default
FILES = {
    'pytorch': 'last.pt',
    'onnx': 'last.onnx',
    'openvino': 'last_openvino_model',
    'openvino-int8': 'last_int8_openvino_model',
}


def main(work: Path, back_end: str, scene: str = '', out: str = '') -> None:
    path = work / 'run/weights' / FILES[back_end]
    if not path.exists():
        calibration = {'int8': True, 'data': work.parent / 'course/yolo.yaml'}
        YOLO(path.with_name('last.pt')).export(
            format=back_end.split('-')[0], imgsz=TILE, **calibration if 'int8' in back_end else {}
        )
    if not scene:
        return
    model = AutoDetectionModel.from_pretrained(
        'ultralytics', str(path), image_size=TILE, device='cpu'
    )
    model.perform_inference(np.zeros((TILE, TILE, 3), np.uint8))  # loading is not timed
    torch.set_num_threads(len(os.sched_getaffinity(0)))  # it would leave one core unused
    started = time.perf_counter()
    result = get_sliced_prediction(
        *(scene, model, TILE, TILE, OVERLAP, OVERLAP), perform_standard_pred=False, verbose=0
    )
    Path(out, 'seconds').write_text(str(time.perf_counter() - started))
    found = [
        {'label': one.category.name, 'score': one.score.value, 'bbox': one.bbox.to_xywh()}
        for one in result.object_prediction_list
    ]
    Path(out, 'detections.json').write_text(json.dumps(found, default=float))


if __name__ == '__main__':
    main(Path(sys.argv[1]), *sys.argv[2:])
