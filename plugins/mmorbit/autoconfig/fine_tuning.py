"""Settings under which training from a model keeps what that model can do."""

from collections.abc import Sequence
from typing import Any

from mmengine.config import Config

from mmorbit.data.classes import class_key
from mmorbit.model_file.portable import ModelDescription

AMPLE_TARGETS = 1000  # with these, it may move as fast as a fresh run
MIN_RATE_SHARE = 0.005
REFINER_RATE_SHARE = 0.1  # of sar_fast's learning rate, which would wipe out ImageNet's weights
FEW_TARGETS = 300  # fewer give a worse picture of a set than the start has


def hook_in(config: Config) -> dict[str, Any] | None:
    hooks = config.get('custom_hooks') or []
    return next((hook for hook in hooks if hook['type'] == 'FineTuneHook'), None)


def shares_classes(start: ModelDescription, classes: Sequence[str]) -> bool:
    return not set(map(class_key, start.classes)).isdisjoint(map(class_key, classes))


def go_gently(config: Config, targets: int) -> None:
    """For a start that knows the classes. The fewer the targets, the less its weights may move."""
    if (share := targets / AMPLE_TARGETS) < 1:
        config.optim_wrapper.optimizer.lr *= max(share, MIN_RATE_SHARE)
    if hook := hook_in(config):
        hook['freeze_statistics'] = targets < FEW_TARGETS


def spare_refiner(config: Config) -> None:
    """For a start with a refinement pass, under a recipe that sets no learning rate for one."""
    key = 'optim_wrapper.paramwise_cfg.custom_keys.refiner.lr_mult'
    config.merge_from_dict({key: REFINER_RATE_SHARE})
