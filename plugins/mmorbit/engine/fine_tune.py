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

# Layers with outputs for each class, followed in the first two kinds by the background's.
BY_CLASS = re.compile(
    r'(?:(?P<ssd>bbox_head\.cls_convs\.\d+\.0)|(?P<scores>.*\.(?:fc_cls|conv_classes))'
    r'|.*\.fc_reg|.*\.conv_logits)\.(weight|bias)'
)


@HOOKS.register_module()
class FineTuneHook(Hook):
    """Before the first step, copies every weight of `source` that fits the model.

    In SSD, R-CNN and voting heads, the background and the classes that keep their names keep their
    weights too, whatever their order.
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
            else:
                weight.copy_(old)
            if old is not None and trained.classes and (layer := BY_CLASS.fullmatch(name)):
                copy_shared_classes(old, trained.classes, weight, classes, layer)


def copy_shared_classes(
    old: Tensor,
    old_classes: Sequence[str],
    new: Tensor,
    new_classes: Sequence[str],
    layer: re.Match,
) -> None:
    background = [None] if layer['ssd'] or layer['scores'] else []
    before, after = ([*map(class_key, names), *background] for names in (old_classes, new_classes))
    if len(old) % len(before) or len(new) % len(after):  # one output serves all classes
        return

    def by_class(rows: Tensor, count: int) -> Tensor:
        """SSD has its classes within each anchor; the others keep a class's rows together."""
        return (
            rows.unflatten(0, (-1, count)).transpose(0, 1)
            if layer['ssd']
            else rows.unflatten(0, (count, -1))
        )

    source, target = by_class(old, len(before)), by_class(new, len(after))
    for number, name in enumerate(after):
        if name in before and source[0].shape == target[0].shape:
            target[number].copy_(source[before.index(name)])
