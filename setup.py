"""What pyproject.toml cannot say: configs go inside the package, start-up files beside it."""

from pathlib import Path

from setuptools import find_packages, setup
from setuptools.command.build_py import build_py


class BuildWithExtras(build_py):
    def run(self) -> None:
        super().run()
        if self.editable_mode:
            # An editable wheel is assembled in the install folder and ignores the build folder.
            wheel_root = str(self.get_finalized_command('install').install_lib)  # type: ignore
        else:
            wheel_root = self.build_lib
            self.copy_tree('configs', str(Path(wheel_root, 'mmorbit', 'configs')))
        for name in ('mmorbit.start', 'mmorbit.pth'):  # Python 3.14 knows only the second
            self.copy_file(f'plugins/{name}', wheel_root)


setup(
    package_dir={'': 'plugins'},
    packages=find_packages('plugins'),
    cmdclass={'build_py': BuildWithExtras},
)
