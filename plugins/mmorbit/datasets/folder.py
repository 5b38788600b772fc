"""A user's labelled folder, read where it lies."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from mmdet.datasets import BaseDetDataset
from mmdet.registry import DATASETS

from mmorbit.data.classes import class_key, part_colours
from mmorbit.data.folder import LabelOptions
from mmorbit.data.index import cached_index
from mmorbit.datasets.sampler import SeededByDraw
from mmorbit.datasets.windows import Scene
from mmorbit.errors import MMOrbitError
from mmorbit.structures import Window


@DATASETS.register_module()
class FolderDataset(SeededByDraw, BaseDetDataset):
    """The images of one split of `data_root`, in any label format that `mmorbit check` reads.

    Labels are matched by name to `metainfo['classes']`. A `LoadImageFromFile` step in the pipeline
    reads through `LoadRaster`; it keeps its name because `DetInferencer` looks for it.

    Args:
        split: `train`, `val`, `test` or `all`.
        window: Side of the windows that large scenes are read in: at random for training. In
            `test_mode` a scene is one window, which `SceneHook` completes. With None, every image
            is taken whole.
        negatives: A folder of further training images, without targets.
        labels: What the folder does not tell: `format`, `mask_ids`, `class_field`, `unlabelled`,
            `band` or `fold`.
        other_roots: More labelled folders, joined to `data_root` by class name.
    """

    def __init__(
        self,
        split: str,
        window: int | None,
        pipeline: list[dict[str, Any]],
        negatives: str | None = None,
        labels: dict[str, str] | None = None,
        other_roots: Sequence[str] = (),
        **kwargs: Any,
    ) -> None:
        self.split, self.window, self.negatives = split, window, negatives
        self.label_options, self.other_roots = LabelOptions(**labels or {}), list(other_roots)
        steps = [
            {'type': 'LoadRaster'} if step['type'] == 'LoadImageFromFile' else step
            for step in pipeline
        ]
        super().__init__(pipeline=steps, **kwargs)

    def load_data_list(self) -> list[dict[str, Any]]:
        negatives = Path(self.negatives) if self.negatives else None
        others = list(map(Path, self.other_roots))
        index = cached_index(Path(self.data_root), self.label_options, negatives, others)
        index.raise_errors()
        images = index.split(self.split)
        if not images:
            raise MMOrbitError(f'{index.root} has no {self.split} images. Use another split.')
        known = {class_key(name): number for number, name in enumerate(self.metainfo['classes'])}
        known |= {
            colour: known[class_key(name)]
            for colour, name in part_colours(index.classes, self.metainfo['classes']).items()
        }
        if unknown := [name for name in index.classes if class_key(name) not in known]:
            raise MMOrbitError(
                f'{index.root} has the class {unknown[0]!r}, but the model detects '
                f'{", ".join(self.metainfo["classes"])}. Rename it, or fine-tune with --from.'
            )
        numbers = {name: known[class_key(name)] for name in index.classes}
        self.scenes = [Scene(image, numbers, self.window) for image in images]
        if self.test_mode:
            firsts = (
                np.array([*scene.targets.boxes, scene.image.extent][0]) for scene in self.scenes
            )
            views = [
                [{'window': one.around(box)}] for one, box in zip(self.scenes, firsts, strict=True)
            ]
        else:
            views = [scene.draws() for scene in self.scenes]
        return [{'img_id': number, **view} for number, some in enumerate(views) for view in some]

    def get_data_info(self, idx: int) -> dict[str, Any]:
        info = super().get_data_info(idx)
        scene = self.scenes[info['img_id']]
        if 'window' not in info:
            info['window'] = scene.random_window(info.pop('around'), np.random.random(3))
        return info | scene.describe(info['window'], self.test_mode)

    def view(self, image: int, window: Window) -> Any:
        """Any window of an image, through the pipeline."""
        return self.pipeline({'img_id': image} | self.scenes[image].describe(window, scored=False))
