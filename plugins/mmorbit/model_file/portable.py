"""`model.safetensors`: weights with a JSON description, safe to open whoever wrote it."""

import json
from collections.abc import Mapping
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
from safetensors import SafetensorError, safe_open
from safetensors.numpy import save

from mmorbit.errors import MMOrbitError
from mmorbit.model_file import exported
from mmorbit.model_file.allowed import (
    check_components,
    check_keys,
    check_steps,
    components_of,
    without_initializers,
)
from mmorbit.model_file.compact import read_weights as read_weights
from mmorbit.model_file.preprocess import Preprocess
from mmorbit.shipped import shipped_models
from mmorbit.storage import atomic_path

FORMAT_VERSION = 2
METADATA_KEY = 'mmorbit'
FILE_NAME = 'model.safetensors'
MAX_PEAKS = 2000  # that a centre head gives, unless its `test_cfg` says otherwise


@dataclass(frozen=True)
class ModelDescription:
    """`network` is an mmdet model config.

    `augmentation` has the settings of `TargetMosaic` that fine-tuning carries on. A model of
    `echoes` has learnt the simulated harbours' boxes, from which a ship's own size follows.
    """

    classes: list[str]
    network: dict[str, Any]
    preprocess: Preprocess
    threshold: float
    augmentation: dict[str, Any] = field(default_factory=dict)
    echoes: bool = False

    @property
    def max_per_img(self) -> int | None:
        """The most detections that the network gives for one window."""
        limits = self.network.get('test_cfg') or {}
        own = (
            MAX_PEAKS if 'CentreHead' in self.network.get('bbox_head', {}).get('type', '') else None
        )
        return limits.get('rcnn', limits).get('max_per_img', own)

    @property
    def zooms_in(self) -> bool:
        """Whether a small subject is cut out of its picture, and given to the network again."""
        return bool((self.network.get('test_cfg') or {}).get('zoom_in'))

    @property
    def weighs_contrast(self) -> bool:
        """Whether a ship's score falls if it stands out little from its surroundings."""
        return bool((self.network.get('test_cfg') or {}).get('weigh_contrast'))

    @property
    def scales(self) -> list[float]:
        """Those that vote on a chip of unknown spacing, for a model that resizes by a factor."""
        given = (self.network.get('test_cfg') or {}).get('scales')
        return list(given) if given and self.preprocess.scale else []

    def metadata(self) -> dict[str, str]:
        fields = {'format_version': FORMAT_VERSION, **asdict(self)}
        return {METADATA_KEY: json.dumps(fields | {'network': without_initializers(self.network)})}


def gives_masks(network: Any) -> bool:
    return any(part.get('mask_head') for part in components_of(network))


def carried_on(mosaic: dict[str, Any]) -> dict[str, Any]:
    return {key: mosaic[key] for key in ('zoom', 'shadows', 'rough_prob') if key in mosaic}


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
    check_components(without_initializers(description.network), path)
    # safetensors writes raw memory, which would scramble channels-last weights.
    ordered = {name: np.asarray(array, order='C') for name, array in weights.items()}
    return save(ordered, description.metadata())


def read_metadata(path: Path) -> dict[str, str]:
    if path.suffix == exported.SUFFIX:
        return exported.exported_metadata(path)
    with safe_open(path, 'numpy') as file:
        return file.metadata() or {}


def read_description(path: Path) -> ModelDescription:
    try:
        fields = json.loads(read_metadata(path)[METADATA_KEY])
        check_keys(fields, path)
        if (version := fields['format_version']) == 1:
            fields['preprocess'] = _preprocess_of_format_1(fields, path)
        elif version != FORMAT_VERSION:
            raise MMOrbitError(
                f'{path} has format version {version!r}, which this release does not know. '
                'Upgrade mmorbit.'
            )
        description = ModelDescription(
            classes=[str(name) for name in fields['classes']],
            network=dict(fields['network']),
            preprocess=Preprocess.of_fields(fields['preprocess']),
            threshold=float(fields['threshold']),
            augmentation=carried_on(fields.get('augmentation', {})),
            echoes=bool(fields.get('echoes')),
        )
        check_components(description.network, path)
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


def _preprocess_of_format_1(fields: dict[str, Any], path: Path) -> dict[str, Any]:
    """It held the steps of a pipeline."""
    check_steps(steps := fields['preprocessing'], path)
    beside = {name: fields.get(name) for name in ('window', 'spacing')}
    return asdict(Preprocess.of_steps(steps, **beside))
