"""What a model file may ask for.

mmengine imports and calls whatever a `type` names, and some of mmdet's parts evaluate, open or
fetch their arguments. So all text is a bare word, which can be no path, address or expression,
and `engine.trained` takes only the types that mmdet and mmorbit register as parts of a network.
"""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from mmorbit.errors import MMOrbitError

WORD, TIMM_NAME = re.compile(r'[A-Za-z0-9_+-]*'), re.compile(r'[A-Za-z0-9_.-]+')
FOR_STARTING = ('init_cfg', 'pretrained', 'backend_args', '_scope_')
# Their values name a file, a model on a hub or code, even as a bare word.
FOLLOWED = re.compile(r'teacher_.*|.*(checkpoint|ckpt|path|file).*|lang.*|custom_imports|warp_mode')
SUPPRESSIONS = ('nms', 'soft_nms')  # mmcv evaluates this name
STEPS = {
    'LoadImageFromFile': 'color_type to_float32',
    'Radiometry': 'optical float_units integer_units band clutter_grey logarithmic dual_pol',
    'Resize': 'scale scale_factor keep_ratio interpolation backend',
    'Pad': 'size size_divisor pad_val pad_to_square',
}


def components_of(node: Any) -> Iterator[dict[str, Any]]:
    """Every dict in a config, at any depth."""
    if isinstance(node, dict):
        yield node
        node = list(node.values())
    if isinstance(node, list | tuple):
        for child in node:
            yield from components_of(child)


def check_components(network: Any, file: Path) -> None:
    for part in components_of(network):
        kind = part.get('type', 'Untyped')
        if not isinstance(kind, str) or not (kind[:1].isupper() or kind in SUPPRESSIONS):
            raise refusal(file, f'the component {kind!r}')
        for key, value in part.items():
            followed = FOLLOWED.fullmatch(key) and not isinstance(value, int | float)
            if value is not None and (key in FOR_STARTING or followed):
                raise refusal(file, f'the setting {key!r}')
            if not _is_plain(
                value, TIMM_NAME if (kind, key) == ('TimmBackbone', 'model_name') else WORD
            ):
                raise refusal(file, f'{key}={value!r}')
            if (
                'nms' in key
                and isinstance(value, dict)
                and value.get('type', 'nms') not in SUPPRESSIONS
            ):
                raise refusal(file, f'the component {value["type"]!r}')


def check_keys(description: dict[str, Any], file: Path) -> None:
    """A fine-tune writes them into its `run_config.py`, where mmengine does not escape them."""
    for part in components_of(description):
        if odd := [key for key in part if not WORD.fullmatch(key)]:
            raise refusal(file, f'the setting {odd[0]!r}')


def check_steps(steps: list[dict[str, Any]], file: Path) -> None:
    for step in steps:
        if not isinstance(kind := step.get('type'), str) or kind not in STEPS:
            raise refusal(file, f'the step {kind!r}')
        if unknown := sorted(step.keys() - {'type', *STEPS[kind].split()}):
            raise refusal(file, f'the setting {unknown[0]!r}')
    if [step['type'] for step in steps].count('Resize') > 1:  # mmdet would undo only the last
        raise refusal(file, 'a second Resize')


def refusal(file: Path, need: str) -> MMOrbitError:
    return MMOrbitError(
        f'{file} needs {need}, which a model file may not use. Use the config with a .pth file.'
    )


def without_initializers(node: Any) -> Any:
    """A copy without what only serves to start training or to find files on one machine."""
    if isinstance(node, dict):
        return {key: without_initializers(node[key]) for key in node if key not in FOR_STARTING}
    if isinstance(node, list | tuple):
        return [without_initializers(child) for child in node]
    return node


def _is_plain(value: Any, text: re.Pattern) -> bool:
    if isinstance(value, list | tuple):
        return all(_is_plain(one, text) for one in value)
    if isinstance(value, str):
        return bool(text.fullmatch(value))
    return value is None or isinstance(value, dict | int | float)
