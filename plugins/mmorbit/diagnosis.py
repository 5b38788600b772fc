"""What is installed, what it will run on, and what is wrong with it."""

import platform
import sys
from collections.abc import Callable, Iterator
from importlib import metadata
from importlib.util import find_spec
from typing import NamedTuple

from mmorbit import __version__
from mmorbit.compat import finder
from mmorbit.compat.requirements import STACK, require_stack
from mmorbit.errors import MMOrbitError

MODULES = (*STACK, 'cv2', 'numpy', 'onnx', 'onnxruntime', 'rasterio')
REINSTALL = 'Run pip install ".[mmdet]" in mmorbit\'s checkout, in a new environment.'


class Finding(NamedTuple):
    topic: str
    state: str
    remedy: str = ''  # only for a fault


def diagnose() -> Iterator[Finding]:
    yield Finding('mmorbit', f'{__version__}, on Python {platform.python_version()}')
    owners = metadata.packages_distributions()
    for module in MODULES:
        names = sorted({*owners.get(module, ())})
        state = ', '.join(f'{name} {metadata.version(name)}' for name in names) or 'not installed'
        clash = len(names) > 1 and module != 'cv2'  # mmcv insists on one that servers cannot load
        advice = 'They overwrite each other. Uninstall all of them, and install one.'
        yield Finding(module, state, advice if clash else '')
    yield _tried('exports', _runtime, 'Run pip install --force-reinstall onnxruntime.')
    if not any(map(find_spec, STACK)):
        if not find_spec('onnxruntime'):
            yield Finding('predicting', 'needs onnxruntime or PyTorch', REINSTALL)
        yield Finding('training', 'not installed; only check, render and exported models work')
        return
    found_unaided = finder.PortableOpsFinder in sys.meta_path  # type: ignore[comparison-overlap]
    yield (imports := _tried('training', _imports, REINSTALL))
    if not imports.remedy:
        yield _tried('ops', _ops, 'Install the torchvision, or the mmcv, built for this torch.')
        yield _tried('precision', _precision, REINSTALL)
        yield _tried('mmdet:: bases', _bases, REINSTALL)
        if not found_unaided:
            advice = 'Install mmorbit with pip, and not by --target or PYTHONPATH.'
            yield Finding("mmdet's tools", 'fail, since mmorbit.pth was not run', advice)


def _tried(topic: str, trial: Callable[[], str], remedy: str) -> Finding:
    try:
        return Finding(topic, trial())
    except MMOrbitError as error:
        return Finding(topic, 'fails', str(error))
    except Exception as error:  # a broken stack can raise anything
        return Finding(topic, f'fails with {type(error).__name__}: {error}', remedy)


def _runtime() -> str:
    from mmorbit.detector import prefers_pytorch
    from mmorbit.model_file.exported import providers

    if not find_spec('onnxruntime'):
        return 'do not run without onnxruntime; predict takes PyTorch'
    default = 'PyTorch, for the GPU' if prefers_pytorch() else "a model's export, if it has one"
    return f'run on {providers()[0]}; predict takes {default}'


def _imports() -> str:
    require_stack()
    import mmdet.models  # noqa: F401

    return 'mmdet loads'


def _ops() -> str:
    import torch
    from mmcv.ops import nms, roi_align
    from mmengine.device import get_device

    ones = torch.ones(1, 5, device=get_device())
    nms(ones[:, :4], ones[:, 0], 0.5)
    roi_align(ones[None, None], 0 * ones, 2)
    portable = str(sys.modules['mmcv._ext'].__file__).endswith('.py')
    return "torchvision's NMS, RoIAlign and focal loss" if portable else "mmcv's compiled ones"


def _precision() -> str:
    import torch
    from mmengine.device import get_device

    from mmorbit.engine.precision import native_precision

    kind = str(native_precision()).removeprefix('torch.')
    return f'{kind} on {get_device()}, with {torch.get_num_threads()} thread(s)'


def _bases() -> str:
    from mmengine.hub import get_config

    get_config('mmdet::retinanet/retinanet_r18_fpn_1x_coco.py')
    return 'resolve'
