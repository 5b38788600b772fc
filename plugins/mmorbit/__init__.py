"""MMDetection plugins for SAR and spacecraft images. `import mmorbit.plugins` registers them."""

__version__ = '0.1.0'
__all__ = [
    'Detector',
    'MMOrbitError',
    'check',
    'compare',
    'export',
    'predict',
    'score',
    'test',
    'train',
]

TYPE_CHECKING = False  # this is imported whenever Python starts, and typing is slow to load
if TYPE_CHECKING:
    from mmorbit.api import check, compare, export, predict, score, test, train
    from mmorbit.detector import Detector
    from mmorbit.errors import MMOrbitError
else:

    def __getattr__(name: str) -> object:
        from importlib import import_module

        if name not in __all__:
            raise AttributeError(f'module {__name__!r} has no attribute {name!r}')
        home = {'Detector': 'detector', 'MMOrbitError': 'errors'}.get(name, 'api')
        return getattr(import_module(f'{__name__}.{home}'), name)
