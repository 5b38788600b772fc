"""What pyproject.toml cannot say: the configs travel inside the package, the .pth beside it."""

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
        self.copy_file('plugins/mmorbit.pth', wheel_root)


setup(
    package_dir={'': 'plugins'},
    packages=find_packages('plugins'),
    cmdclass={'build_py': BuildWithExtras},
)
