import shutil
import sys

import pytest

from installing import install, run


@pytest.fixture(scope='session')
def checkout(tmp_path_factory, root):
    copy = tmp_path_factory.mktemp('checkout')
    ignored = shutil.ignore_patterns('__pycache__', '*.egg-info')
    for name in ('plugins', 'configs'):
        shutil.copytree(root / name, copy / name, ignore=ignored)
    for name in ('setup.py', 'pyproject.toml', 'MANIFEST.in', 'README.md', 'LICENSE'):
        shutil.copy(root / name, copy)
    git = ('git', '-c', 'user.name=test', '-c', 'user.email=test@example.com')
    for command in (['init'], ['add', '.'], ['commit', '--no-gpg-sign', '-m', 'copy']):
        run(*git, *command, cwd=copy)
    return copy


@pytest.fixture(scope='session')
def wheel(checkout):
    run(sys.executable, '-m', 'build', '--no-isolation', cwd=checkout)  # by way of the sdist
    return next(checkout.glob('dist/*.whl'))


@pytest.fixture(scope='session')
def python(wheel, tmp_path_factory):
    """That of an environment with the wheel in it."""
    return install(wheel, tmp_path_factory.mktemp('env'))
