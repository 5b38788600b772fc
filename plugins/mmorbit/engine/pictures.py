"""Pictures of a test run's detections."""

from pathlib import Path
from typing import Any

from mmdet.registry import HOOKS
from mmengine.hooks import Hook
from mmengine.runner import Runner
from PIL import Image

from mmorbit.imagery.drawing import draw_boxes


@HOOKS.register_module()
class DetectionPicturesHook(Hook):
    """Draws the detections that score `threshold` or more into the work folder's `detections/`."""

    def __init__(self, threshold: float) -> None:
        self.threshold = threshold

    def after_test_iter(
        self, runner: Runner, batch_idx: int, data_batch: Any = None, outputs: Any = None
    ) -> None:
        folder = Path(runner.work_dir, 'detections')
        folder.mkdir(exist_ok=True)
        classes = runner.test_dataloader.dataset.metainfo['classes']
        for sample in outputs:
            found = sample.pred_instances[sample.pred_instances.scores >= self.threshold].numpy()
            captions = [
                f'{classes[label]} {score:.2f}'
                for label, score in zip(found.labels, found.scores, strict=True)
            ]
            with Image.open(sample.img_path) as picture:
                drawn = draw_boxes(picture, found.bboxes, found.labels, captions)
            drawn.save(folder / f'{sample.img_id}_{Path(sample.img_path).stem}.jpg', quality=85)
