"""importlib in place of `pkgutil.find_loader` and `pkg_resources`, for mmengine and mmcv alone."""

import os
from collections.abc import Sequence
from importlib.machinery import ModuleSpec, PathFinder, SourceFileLoader
from importlib.util import find_spec
from types import ModuleType, SimpleNamespace


def is_installed(package: str) -> bool:
    return bool((spec := find_spec(package)) and spec.origin)


def get_installed_path(package: str) -> str:
    if not (spec := find_spec(package)) or not spec.origin:
        raise ModuleNotFoundError(f'{package} is not installed.', name=package)
    return os.path.dirname(spec.origin)


REPLACEMENTS = {
    'pkgutil': SimpleNamespace(find_loader=find_spec),  # its result is only compared with None
    'is_installed': is_installed,
    'get_installed_path': get_installed_path,
}


def mend(module: ModuleType, names: Sequence[str]) -> None:
    vars(module).update({name: REPLACEMENTS[name] for name in names})


def mending_spec(name: str, path: Sequence[str] | None, names: Sequence[str]) -> ModuleSpec | None:
    class MendingLoader(SourceFileLoader):
        def exec_module(self, module: ModuleType) -> None:
            super().exec_module(module)
            mend(module, names)

    if (spec := PathFinder.find_spec(name, path)) and spec.origin:
        spec.loader = MendingLoader(name, spec.origin)
    return spec
