"""Checks that an mmdet stack is installed, whichever distribution it came from."""

import warnings
from contextlib import suppress
from importlib.util import find_spec
from pickle import UnpicklingError

from mmorbit.compat import finder
from mmorbit.errors import MMOrbitError

STACK = ('torch', 'torchvision', 'mmengine', 'mmcv', 'mmdet')


def ignore_stack_warnings() -> None:
    """mmdet's use of older torch interfaces is nothing that its users can mend."""
    warnings.filterwarnings('ignore', module=r'mm(engine|cv|det)\.')
    warnings.filterwarnings('ignore', 'torch.meshgrid')


def require_stack(*also: str) -> None:
    if missing := [name for name in STACK if find_spec(name) is None]:
        raise MMOrbitError(
            f'Not installed: {", ".join(missing)}. Install mmorbit with its extra: '
            'pip install ".[mmdet]" in its checkout.'
        )
    if missing := [name for name in also if find_spec(name) is None]:
        # Not by the extra, which would replace parts of the user's own stack.
        raise MMOrbitError(f'Not installed. Run: pip install {" ".join(missing)}')
    # yapf's first import shows other processes its cache before that is written. Meet that here,
    # where it does no harm: the cache is whole by the time mmengine imports yapf.
    with suppress(EOFError, UnpicklingError):
        import yapf  # noqa: F401
    try:
        import cv2  # noqa: F401
    except ImportError as error:
        raise MMOrbitError(
            f'OpenCV does not load ({error}). On a machine with no display, run: '
            'pip install --force-reinstall --no-deps opencv-python-headless'
        ) from error
    # `pip install --target` and PYTHONPATH never run the .pth file.
    finder.install()
