import shutil
import subprocess
import sysconfig
import venv
from pathlib import Path


def run(*command, cwd):
    result = subprocess.run(list(map(str, command)), cwd=cwd, capture_output=True, text=True)
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout


def install(requirement, home):
    """A new environment. A path entry lends it this one's stack, but not its editable mmorbit."""
    venv.create(home, symlinks=True)
    packages, python = next(home.glob('lib/python*/site-packages')), home / 'bin/python'
    (packages / 'stack.pth').write_text(sysconfig.get_path('purelib'))
    shutil.copy(Path(sysconfig.get_path('purelib'), 'distutils-precedence.pth'), packages)
    flags = ('--no-deps', '--no-build-isolation', '--ignore-installed')
    run(python, '-m', 'pip', 'install', *flags, requirement, cwd=home)
    assert str(packages) in run(python, '-c', 'import mmorbit; print(mmorbit)', cwd=home)
    return python
