"""Import hooks that let mmdet load on today's Python, with or without compiled ops.

mmdet imports its ops and resolves `mmdet::` bases before it reads `custom_imports`. So
`mmorbit.start`, or `mmorbit.pth` before Python 3.15, installs these when Python starts. That is
why they import next to nothing until they are needed, and are annotated with `object`.
"""

import os
import sys

# The modules that use what Python or setuptools has removed, each with the names to replace.
OUTDATED = {
    'mmengine.utils.dl_utils.misc': ('pkgutil',),
    'mmcv.utils.ext_loader': ('pkgutil',),
    'mmengine.utils.package_utils': ('is_installed', 'get_installed_path'),
    'mmengine.config.config': ('is_installed', 'get_installed_path'),
    'mmengine.hub.hub': ('get_installed_path',),
}


class PortableOpsFinder:
    """Supplies `mmcv._ext`. It is asked last, which lets a compiled one win."""

    @staticmethod
    def find_spec(name: str, path: object = None, target: object = None) -> object:
        if name != 'mmcv._ext':
            return None
        from importlib.util import spec_from_file_location

        return spec_from_file_location(name, os.path.join(os.path.dirname(__file__), 'ops.py'))


class MendingFinder:
    """Mends each of `OUTDATED` as soon as it has loaded."""

    @staticmethod
    def find_spec(name: str, path: list[str] | None = None, target: object = None) -> object:
        if name not in OUTDATED:
            return None
        from mmorbit.compat.mends import mending_spec

        return mending_spec(name, path, OUTDATED[name])


def install() -> None:
    finders: list = sys.meta_path
    if PortableOpsFinder in finders:
        return
    finders[:] = [MendingFinder, *finders, PortableOpsFinder]
    for name in OUTDATED.keys() & sys.modules.keys():
        from mmorbit.compat.mends import mend

        mend(sys.modules[name], OUTDATED[name])
