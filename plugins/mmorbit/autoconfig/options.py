"""The user's settings, which win over a recipe and over all that is fitted to the data."""

from collections.abc import Mapping
from copy import deepcopy
from typing import Any

from mmengine.config import Config

from mmorbit.errors import MMOrbitError
from mmorbit.model_file.allowed import components_of

# These have had their effect once fitting is done, as has any `init_cfg`.
SETTLED = (
    'fit_anchors', 'magnification', 'ample_targets', 'transfer_rate', 'load_from', 'work_dir',
    'custom_hooks', 'custom_imports.imports',
)  # fmt: skip


class Options:
    """A key is a path, as in mmdet, or starts with a component's type: `TargetMosaic.side`.

    They are set at once, for fitting to see, and again by `restore`.
    """

    def __init__(self, config: Config, values: Mapping[str, Any]) -> None:
        self.values = dict(values)
        # Fitting moves a pipeline's steps, so one that is given by position is found again by type.
        self.steps = {key: _step_at(config, key) for key in values}
        for key, value in values.items():
            _set(config, key, value, required=False)

    def __contains__(self, key: str) -> bool:
        return key in self.values

    def restore(
        self, config: Config, required: bool = True, within: tuple[str, ...] = ('',)
    ) -> None:
        """Those for components, and those whose keys start `within`.

        If `required`, an option that finds no part to set is an error.
        """
        for key, value in self.values.items():
            wanted = key.startswith(within) or key[:1].isupper()
            if not wanted or key in SETTLED or 'init_cfg' in key:
                continue
            if not (step := self.steps[key]):
                _set(config, key, value, required)
            elif not _set_within(config.get(key.partition('.')[0]), *step, value) and required:
                raise MMOrbitError(f'--cfg-options sets {key}, but --data replaces that {step[0]}.')


def _set(config: Config, key: str, value: Any, required: bool) -> None:
    kind, _, argument = key.partition('.')
    if not (kind[:1].isupper() and argument and kind not in config):
        try:
            config.merge_from_dict({key: deepcopy(value)})
        except (KeyError, TypeError) as error:
            raise MMOrbitError(f'--cfg-options cannot set {key} ({error}).') from error
    elif not _set_within([config[name] for name in config], kind, argument, value) and required:
        raise MMOrbitError(f'--cfg-options sets {key}, but the config has no {kind}.')


def _set_within(node: Any, kind: str, argument: str, value: Any) -> bool:
    *parents, last = argument.split('.')
    found = [part for part in components_of(node) if part.get('type') == kind]
    for part in found:
        for name in parents:
            part = part.setdefault(name, {})
        part[last] = deepcopy(value)
    return bool(found)


def _step_at(config: Config, key: str) -> tuple[str, str] | None:
    """The type of the step that a key such as `...pipeline.3.side` addresses, and its argument."""
    path, found, rest = key.partition('.pipeline.')
    position, _, argument = rest.partition('.')
    if not (found and position.isdigit() and argument) or argument == 'type':
        return None
    node: Any = config
    try:
        for name in path.split('.'):
            node = node[name]
        return node['pipeline'][int(position)]['type'], argument
    except LookupError, TypeError:
        return None
