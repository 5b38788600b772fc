"""Checks that an mmdet stack is installed, whichever distribution it came from."""

from importlib.util import find_spec

from mmorbit.errors import MMOrbitError
from mmorbit.stack import finder

STACK = ('torch', 'torchvision', 'mmengine', 'mmcv', 'mmdet')


def require_stack(*also: str) -> None:
    missing = [name for name in (*STACK, *also) if find_spec(name) is None]
    if missing:
        raise MMOrbitError(
            f'Not installed: {", ".join(missing)}. Install mmorbit with its extra: '
            'pip install ".[mmdet]" in its checkout.'
        )
    try:
        import cv2  # noqa: F401
    except ImportError as error:
        raise MMOrbitError(
            f'OpenCV does not load ({error}). On a machine with no display, run: '
            'pip install --force-reinstall --no-deps opencv-python-headless'
        ) from error
    # `pip install --target` and PYTHONPATH never run the .pth file.
    finder.install()
