"""Supplies `mmcv._ext` when mmcv has no compiled ops.

mmdet imports its ops before it reads `custom_imports`, so `mmorbit.pth` installs this finder
when Python starts. It is asked last, which lets a compiled `mmcv._ext` win.
"""

import os
import sys


class PortableOpsFinder:
    # Annotated with `object`, since importing typing would slow every start of Python.
    @staticmethod
    def find_spec(name: str, path: object = None, target: object = None) -> object:
        if name != 'mmcv._ext':
            return None
        from importlib.util import spec_from_file_location

        return spec_from_file_location(name, os.path.join(os.path.dirname(__file__), 'ops.py'))


def install() -> None:
    if PortableOpsFinder not in sys.meta_path:  # type: ignore[comparison-overlap]
        sys.meta_path.append(PortableOpsFinder)  # type: ignore[arg-type]
