import sys
import zipfile

import pytest

from installing import install, run


def test_the_wheel_has_one_top_level_package_with_its_weights(wheel):
    names = zipfile.ZipFile(wheel).namelist()
    assert 'mmorbit/model_file/trained/spacecraft-parts.safetensors' in names
    tops = {name.split('/')[0] for name in names}
    assert {top for top in tops if not top.endswith('.dist-info')} == {
        'mmorbit',
        'mmorbit.pth',
        'mmorbit.start',
    }


@pytest.mark.parametrize('source', ['wheel', 'git'])
def test_an_installed_copy_trains_outside_the_checkout(source, checkout, python, tmp_path):
    if source == 'git':
        python = install(f'git+file://{checkout}', tmp_path / 'env')
    small = [
        f'{split}_dataloader.dataset.{setting}'
        for split in ('train', 'val')
        for setting in ('train_images=16', 'test_images=4')
    ]
    small += ['model.backbone.init_cfg=None', 'train_dataloader.sampler.samples=2']
    command = (python.with_name('mmorbit'), 'train', 'ssd_resnet_go_demo')
    run(*command, '--cfg-options', *small, 'train_cfg.max_epochs=1', cwd=tmp_path)
    assert (tmp_path / 'work_dirs/ssd_resnet_go_demo/model.safetensors').exists()


def test_the_package_and_its_help_load_no_torch(tmp_path):
    code = "import sys, mmorbit.cli; print(sorted({'torch', 'mmdet', 'cv2'} & set(sys.modules)))"
    assert run(sys.executable, '-c', code, cwd=tmp_path) == '[]\n'
