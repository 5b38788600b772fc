"""`model.safetensors`: weights with a JSON description, safe to open whoever wrote it."""

import json
from collections.abc import Mapping
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
from safetensors import SafetensorError, safe_open
from safetensors.numpy import load_file, save

from mmorbit.errors import MMOrbitError
from mmorbit.io.radiometry import Rule, rule_of
from mmorbit.model_file import exported
from mmorbit.model_file.allowed import (
    check_components,
    check_keys,
    check_steps,
    without_initializers,
)
from mmorbit.model_file.compact import expanded
from mmorbit.shipped import shipped_models
from mmorbit.storage import atomic_path

FORMAT_VERSION = 1
METADATA_KEY = 'mmorbit'
FILE_NAME = 'model.safetensors'
UNFRAMED_INPUT = 1024  # for a model that takes images at any size


@dataclass(frozen=True)
class ModelDescription:
    """`network` is an mmdet model config, and `preprocessing` the steps from file to input.

    `window` is the side of the windows in which it reads large scenes, if it was given one, and
    `spacing` the metres for each of their pixels, if its data told. `augmentation` has the
    settings of `TargetMosaic` that fine-tuning carries on.
    """

    classes: list[str]
    network: dict[str, Any]
    preprocessing: list[dict[str, Any]]
    threshold: float
    window: int | None = None
    spacing: float | None = None
    augmentation: dict[str, Any] = field(default_factory=dict)

    @property
    def rule(self) -> Rule | None:
        """A model of the built-in sets has none: it saw 8-bit pictures as they are."""
        return rule_of(self.preprocessing)

    @property
    def one_channel(self) -> bool:
        return bool(self.rule and self.rule.logarithmic)

    @property
    def framing(self) -> list[dict[str, Any]]:
        return framing_of(self.preprocessing)

    @property
    def input_size(self) -> int:
        scales = (step['scale'] for step in self.framing if 'scale' in step)
        return int(np.max(next(scales, self.window or UNFRAMED_INPUT)))

    @property
    def max_per_img(self) -> int | None:
        """The most detections that the network gives for one window."""
        limits = self.network.get('test_cfg') or {}
        own = {'CentreHead': 2000}.get(self.network.get('bbox_head', {}).get('type'))
        return limits.get('rcnn', limits).get('max_per_img', own)

    @property
    def keeps_scale(self) -> bool:
        return keeps_scale(self.preprocessing)

    @property
    def stretches(self) -> bool:
        """Whether an oblong image would be distorted."""
        return any(step['type'] == 'Resize' and not step.get('keep_ratio') for step in self.framing)


def carried_on(mosaic: dict[str, Any]) -> dict[str, Any]:
    return {key: mosaic[key] for key in ('zoom', 'shadows', 'rough_prob') if key in mosaic}


def framing_of(steps: list[dict[str, Any]]) -> list[dict[str, Any]]:
    return [step for step in steps if step['type'] in ('Resize', 'Pad')]


def keeps_scale(steps: list[dict[str, Any]]) -> bool:
    """Whether images are resized by one factor, whatever their size."""
    return any('scale_factor' in step for step in framing_of(steps))


def locate_model(path: Path) -> Path:
    """The file of a run folder or of a shipped model's name; any other path stays."""
    if path.is_dir() and (path / FILE_NAME).exists():
        return path / FILE_NAME
    unfound = path / FILE_NAME if path.is_dir() else path
    return path if path.is_file() else shipped_models().get(str(path), unfound)


def write_model(
    path: Path, description: ModelDescription, weights: Mapping[str, np.ndarray]
) -> None:
    with atomic_path(path) as scratch:
        scratch.write_bytes(model_bytes(description, weights, path))


def model_bytes(
    description: ModelDescription, weights: Mapping[str, np.ndarray], path: Path
) -> bytes:
    fields = without_initializers(asdict(description))
    check_components(fields['network'], path)
    check_steps(fields['preprocessing'], path)
    metadata = {METADATA_KEY: json.dumps({'format_version': FORMAT_VERSION, **fields})}
    # safetensors writes raw memory, which would scramble channels-last weights.
    ordered = {name: np.asarray(array, order='C') for name, array in weights.items()}
    return save(ordered, metadata)


def read_metadata(path: Path) -> dict[str, str]:
    if path.suffix == exported.SUFFIX:
        return exported.exported_metadata(path)
    with safe_open(path, 'numpy') as file:
        return file.metadata() or {}


def read_description(path: Path) -> ModelDescription:
    try:
        fields = json.loads(read_metadata(path)[METADATA_KEY])
        version = fields.pop('format_version')
        if version != FORMAT_VERSION:
            raise MMOrbitError(
                f'{path} has format version {version!r}, which this release does not know. '
                'Upgrade mmorbit.'
            )
        description = ModelDescription(
            classes=[str(name) for name in fields['classes']],
            network=dict(fields['network']),
            preprocessing=[_with_tuples(step) for step in fields['preprocessing']],
            threshold=float(fields['threshold']),
            window=fields.get('window') and int(fields['window']),
            spacing=fields.get('spacing') and float(fields['spacing']),
            augmentation=carried_on(fields.get('augmentation', {})),
        )
        check_keys(fields, path)
        check_components(description.network, path)
        check_steps(description.preprocessing, path)
    except FileNotFoundError as error:
        shipped = ''.join(f', use {name}' for name in shipped_models())
        advice = f'Check the path{shipped}, or train one first.'
        raise MMOrbitError(f'No model at {path}. {advice}') from error
    except (
        SafetensorError,
        LookupError,
        AttributeError,
        TypeError,
        ValueError,
        RecursionError,
    ) as error:
        raise MMOrbitError(
            f'{path} is damaged or is not an mmorbit model ({error!r}). '
            "Use a training run's model.safetensors."
        ) from error
    return description


def read_weights(path: Path) -> dict[str, np.ndarray]:
    try:
        return expanded(load_file(path))
    except (SafetensorError, TypeError, ValueError) as error:
        raise MMOrbitError(f'{path} has damaged weights ({error!r}). Use another copy.') from error


def _with_tuples(step: dict[str, Any]) -> dict[str, Any]:
    """JSON has only lists, and mmcv's transforms insist on tuples."""
    return {
        key: _with_tuples(value)
        if isinstance(value, dict)
        else tuple(value)
        if isinstance(value, list)
        else value
        for key, value in step.items()
    }
