"""Pictures of a test run's detections."""

from pathlib import Path
from typing import Any

import numpy as np
from mmdet.registry import HOOKS
from mmengine.dist import barrier, is_main_process
from mmengine.hooks import Hook
from mmengine.runner import Runner
from torch import Tensor

from mmorbit.engine.report.views import first_view, picture_of
from mmorbit.engine.run_files import PICTURES, run_folder
from mmorbit.engine.scenes import is_scene
from mmorbit.ops.drawing import draw_boxes, jpeg_of
from mmorbit.ops.tiling import centred_in, grid, longer_side


@HOOKS.register_module()
class DetectionPicturesHook(Hook):
    """Draws the detections that score `threshold` or more on the network's input.

    They go to the work folder's `detections/`. Of a large scene, only windows with one are drawn.
    """

    def __init__(self, threshold: float) -> None:
        self.threshold = threshold

    def before_test(self, runner: Runner) -> None:
        self.out, self.folder = run_folder(runner.work_dir), Path(runner.work_dir, PICTURES)
        self.dataset = runner.test_dataloader.dataset
        self.folder.mkdir(exist_ok=True)
        if is_main_process():
            for stale in filter(self.out.wrote, list(self.folder.iterdir())):
                stale.unlink()
        barrier()

    def after_test_iter(
        self, runner: Runner, batch_idx: int, data_batch: Any = None, outputs: Any = None
    ) -> None:
        images = data_batch['inputs']
        if isinstance(images[0], list | tuple):  # test-time augmentation; the first view is plain
            images = images[0]
        for inputs, sample in zip(images, outputs, strict=True):
            found = sample.pred_instances[sample.pred_instances.scores >= self.threshold].numpy()
            name = f'{sample.img_id}_{Path(sample.img_path).stem}'
            if not is_scene(sample):
                self._draw(name, inputs, sample, found)
            elif hasattr(self.dataset, 'view'):
                found.pop('masks', None)
                for window, core in grid(sample.core, longer_side(sample.window)):
                    if inside := found[centred_in(found.bboxes, core)]:
                        view = first_view(self.dataset.view(sample.img_id, window))
                        self._draw(f'{name}_x{window[0]}_y{window[1]}', *view, inside)

    def _draw(self, name: str, inputs: Tensor, sample: Any, found: Any) -> None:
        classes = self.dataset.metainfo['classes']
        pairs = zip(found.labels, found.scores, strict=True)
        captions = [f'{classes[label]} {score:.2f}' for label, score in pairs]
        width, height = np.rint(np.multiply(sample.ori_shape[::-1], sample.scale_factor))
        picture = picture_of(inputs).crop((0, 0, width, height))
        boxes = found.get('corners', found.bboxes)
        points = boxes.reshape(-1, 2) - sample.get('window', (0, 0))[:2]
        boxes = (points * sample.scale_factor).reshape(boxes.shape)
        drawn = draw_boxes(picture, boxes, found.labels, captions, masks=found.get('masks', ()))
        self.out.write(self.folder / f'{name}.jpg', jpeg_of(drawn))
