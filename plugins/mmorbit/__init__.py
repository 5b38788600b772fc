"""MMDetection plugins for SAR and spacecraft images. `import mmorbit.plugins` registers them."""

from typing import Any

__version__ = '0.1.0'


def __getattr__(name: str) -> Any:
    if name != 'Detector':
        raise AttributeError(f'module {__name__!r} has no attribute {name!r}')
    from mmorbit.inference.detector import Detector  # late, to keep `import mmorbit` light

    return Detector
