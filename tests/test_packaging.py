import shutil
import subprocess
import sys
import sysconfig
import venv
import zipfile

import pytest


def run(*command, cwd):
    result = subprocess.run(list(map(str, command)), cwd=cwd, capture_output=True, text=True)
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout


@pytest.fixture(scope='module')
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


@pytest.fixture(scope='module')
def wheel(checkout):
    run(sys.executable, '-m', 'build', '--no-isolation', cwd=checkout)  # by way of the sdist
    return next(checkout.glob('dist/*.whl'))


def test_the_wheel_has_one_top_level_package_with_its_weights(wheel):
    names = zipfile.ZipFile(wheel).namelist()
    assert 'mmorbit/weights/trained/spacecraft-parts.safetensors' in names
    tops = {name.split('/')[0] for name in names}
    assert {top for top in tops if not top.endswith('.dist-info')} == {'mmorbit', 'mmorbit.pth'}


@pytest.mark.parametrize('source', ['wheel', 'git'])
def test_an_installed_copy_trains_outside_the_checkout(source, checkout, wheel, tmp_path, root):
    home = tmp_path / 'env'
    venv.create(home)
    # A path entry lends this environment's stack, but not its editable mmorbit.
    packages = next(home.glob('lib/python*/site-packages'))
    (packages / 'stack.pth').write_text(sysconfig.get_path('purelib'))
    python, requirement = (
        home / 'bin/python',
        wheel if source == 'wheel' else f'git+file://{checkout}',
    )
    flags = ('--no-deps', '--no-build-isolation', '--ignore-installed')
    run(python, '-m', 'pip', 'install', *flags, requirement, cwd=tmp_path)
    assert str(packages) in run(python, '-c', 'import mmorbit; print(mmorbit)', cwd=tmp_path)

    small = [
        f'{split}_dataloader.dataset.{setting}'
        for split in ('train', 'val')
        for setting in ('train_images=16', 'test_images=4')
    ]
    small += ['model.backbone.init_cfg=None', 'train_dataloader.sampler.samples=2']
    command = (home / 'bin/mmorbit', 'train', 'ssd_resnet_go_demo')
    run(*command, '--cfg-options', *small, 'train_cfg.max_epochs=1', cwd=tmp_path)
    assert (tmp_path / 'work_dirs/ssd_resnet_go_demo/model.safetensors').exists()


def test_the_package_and_its_help_load_no_torch(tmp_path):
    code = "import sys, mmorbit.cli; print(sorted({'torch', 'mmdet', 'cv2'} & set(sys.modules)))"
    assert run(sys.executable, '-c', code, cwd=tmp_path) == '[]\n'
