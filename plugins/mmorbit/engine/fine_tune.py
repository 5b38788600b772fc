"""Starting from a trained model, whose classes may differ."""

import math
import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from mmdet.registry import HOOKS
from mmengine.hooks import EMAHook, Hook
from mmengine.runner import Runner
from torch import Tensor
from torch.nn import BatchNorm2d

from mmorbit.compat.checkpoints import RESUMED_PREFIX
from mmorbit.data.classes import class_key
from mmorbit.engine.access import bare_model
from mmorbit.engine.trained import open_trained
from mmorbit.errors import MMOrbitError

START_THRESHOLD = f'{RESUMED_PREFIX}start_threshold'
TARGETS_FOR_A_THRESHOLD = 100  # in validation; fewer would choose it by chance
# Layers with outputs for each class, followed in the first two kinds by the background's.
BY_CLASS = re.compile(
    r'(?:(?P<ssd>bbox_head\.cls_convs\.\d+\.0)|(?P<scores>.*\.(?:fc_cls|conv_classes))'
    r'|.*\.fc_reg|.*\.conv_logits)\.(weight|bias)'
)


@HOOKS.register_module()
class FineTuneHook(Hook):
    """Before the first step, copies every weight of `source` that fits the model.

    In SSD, R-CNN and voting heads, the background and the classes that keep their names keep their
    weights too, whatever their order. A start that has all the classes is validated, and so stays
    the best model unless training beats it.

    Args:
        freeze_statistics: Batch norm keeps the start's means and variances.
        only: The one part that learns, such as `bbox_head.refiner`; by default the whole model.
    """

    def __init__(self, source: str, freeze_statistics: bool = False, only: str = '') -> None:
        self.source, self.freeze_statistics, self.only = source, freeze_statistics, only

    def before_train(self, runner: Runner) -> None:
        model = bare_model(runner)
        if self.only not in dict(model.named_modules()):
            raise MMOrbitError(f'FineTuneHook.only is {self.only}, and the model has no such part.')
        for weight in {*model.parameters()} - {*model.get_submodule(self.only).parameters()}:
            weight.requires_grad_(False)
        if runner.iter:
            return
        trained = open_trained(Path(self.source))
        classes = runner.train_dataloader.dataset.metainfo['classes']
        if set(map(class_key, classes)) <= set(map(class_key, trained.classes or ())):
            runner.message_hub.update_info(START_THRESHOLD, trained.threshold)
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
        for hook in runner.hooks:
            if isinstance(hook, EMAHook):  # it took its copy before this
                hook.ema_model.module.load_state_dict(model.state_dict())

    def before_train_epoch(self, runner: Runner) -> None:
        if not runner.iter and runner.val_loop and runner.message_hub.get_info(START_THRESHOLD):
            runner.val_loop.run()

    def before_train_iter(self, runner: Runner, batch_idx: int, data_batch: Any = None) -> None:
        model = bare_model(runner)
        learning = set() if self.freeze_statistics else {*model.get_submodule(self.only).modules()}
        for module in model.modules():
            if isinstance(module, BatchNorm2d) and module not in learning:
                module.eval()

    def after_val_epoch(self, runner: Runner, metrics: Any = None) -> None:
        threshold = runner.message_hub.get_info(START_THRESHOLD)
        if threshold and metrics.get('score/targets', math.inf) < TARGETS_FOR_A_THRESHOLD:
            metrics['score/threshold'] = threshold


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
