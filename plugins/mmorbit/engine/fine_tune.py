"""Starting from a trained model, whose classes may differ."""

import re
from collections.abc import Sequence
from pathlib import Path

from mmdet.registry import HOOKS
from mmengine.hooks import Hook
from mmengine.runner import Runner
from torch import Tensor

from mmorbit.engine.access import bare_model
from mmorbit.engine.trained import open_trained
from mmorbit.errors import MMOrbitError
from mmorbit.survey.classes import class_key

SSD_CLASSIFIER = re.compile(r'bbox_head\.cls_convs\.\d+\.0\.(weight|bias)')


@HOOKS.register_module()
class FineTuneHook(Hook):
    """Before the first step, copies every weight of `source` that fits the model.

    In an SSD head, the background and the classes that keep their names keep their weights too.
    """

    def __init__(self, source: str) -> None:
        self.source = source

    def before_train(self, runner: Runner) -> None:
        if runner.iter:
            return
        trained, model = open_trained(Path(self.source)), bare_model(runner)
        classes = runner.train_dataloader.dataset.metainfo['classes']
        for name, weight in model.state_dict().items():
            old = trained.weights.get(name)
            if old is None or old.shape != weight.shape:
                if name.startswith('backbone.'):
                    raise MMOrbitError(
                        f'{self.source} has another backbone ({name} does not fit). '
                        'Use the recipe that it was trained with.'
                    )
            elif not SSD_CLASSIFIER.fullmatch(name):
                weight.copy_(old)
            if old is not None and SSD_CLASSIFIER.fullmatch(name) and trained.classes:
                copy_shared_classes(old, trained.classes, weight, classes)


def copy_shared_classes(
    old: Tensor, old_classes: Sequence[str], new: Tensor, new_classes: Sequence[str]
) -> None:
    """SSD scores each anchor for every class in turn, and then for the background."""
    before, after = ([*map(class_key, names), None] for names in (old_classes, new_classes))
    for number, name in enumerate(after):
        if name in before:
            source, target = old[before.index(name) :: len(before)], new[number :: len(after)]
            if source.shape == target.shape:
                target.copy_(source)
