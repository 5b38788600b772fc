"""Changing a schedule's length, with all that is timed by it."""

from typing import Any

from mmengine.config import Config

from mmorbit.errors import MMOrbitError

EPOCHS_OF_HOOKS = ('switch_epoch', 'num_last_epochs', 'begin_epoch')
MAX_WARM_UP = 0.1  # of a run


def schedulers_in(config: Config) -> list[dict[str, Any]]:
    schedulers = config.get('param_scheduler') or []
    return [schedulers] if isinstance(schedulers, dict) else schedulers


def set_epochs(config: Config, epochs: int) -> None:
    loop = config.train_cfg
    if 'max_epochs' not in loop or epochs < 1:
        raise MMOrbitError(f'--epochs is {epochs}. It takes 1 or more, and a loop over epochs.')
    factor, loop.max_epochs = epochs / loop.max_epochs, epochs
    if (interval := loop.get('val_interval', 1)) > 1:
        loop.val_interval = max(round(interval * factor), 1)
    if changes := loop.get('dynamic_intervals'):
        loop.dynamic_intervals = [(max(round(at * factor), 1), every) for at, every in changes]
    for hook in config.get('custom_hooks') or []:
        hook.update({key: round(hook[key] * factor) for key in EPOCHS_OF_HOOKS if key in hook})
    for scheduler in schedulers_in(config):
        if scheduler.get('by_epoch', True) and 'OnPlateau' not in scheduler['type']:
            _stretch(scheduler, factor)


def shorten_warm_up(config: Config, steps: int) -> None:
    """Recipes for COCO count theirs in steps, of which a small set may have fewer in all."""
    for scheduler in schedulers_in(config):
        if scheduler['type'] == 'LinearLR' and not scheduler.get('by_epoch', True):
            most = max(round(MAX_WARM_UP * steps), 2)
            if not scheduler.get('begin') and 'end' in scheduler:
                scheduler['end'] = min(scheduler['end'], most)


def _stretch(scheduler: dict[str, Any], factor: float) -> None:
    by_step = scheduler.get('convert_to_iter_based')
    for key in scheduler.keys() & {'begin', 'end', 'T_max'}:
        scheduler[key] = scheduler[key] * factor if by_step else round(scheduler[key] * factor)
    if not by_step and 'end' in scheduler:
        scheduler['end'] = max(scheduler['end'], scheduler.get('begin', 0) + 1)
    if 'milestones' in scheduler:
        scheduler['milestones'] = [max(round(at * factor), 1) for at in scheduler['milestones']]


def drop_empty_phases(config: Config, steps_an_epoch: int) -> None:
    """mmengine refuses a phase of a schedule that is too short for two steps."""

    def is_empty(phase: dict[str, Any]) -> bool:
        if not (phase.get('convert_to_iter_based') and 'end' in phase):
            return False
        begin, end = (int(phase.get(key, 0) * steps_an_epoch) for key in ('begin', 'end'))
        return end - begin < 2

    if any(map(is_empty, phases := schedulers_in(config))):
        config.param_scheduler = [phase for phase in phases if not is_empty(phase)] or None
