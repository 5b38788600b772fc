import subprocess
import sys

import pytest

USES_WHAT_IS_GONE = """
from mmengine.hub import get_config
from mmengine.utils.dl_utils import mmcv_full_available
assert mmcv_full_available() and get_config('mmdet::ssd/ssd300_coco.py').model
"""
UNHOOKED = (
    "import sys; sys.meta_path[:] = [f for f in sys.meta_path if 'mmorbit' not in f.__module__]\n"
)


def python(program):
    return subprocess.run([sys.executable, '-c', program], capture_output=True, text=True)


@pytest.mark.parametrize(
    'start', ['', UNHOOKED + 'import mmengine.hub, mmorbit.compat.finder as f; f.install()']
)
def test_mmengine_works_and_python_itself_is_untouched(start):
    untouched = "import pkgutil; assert not hasattr(pkgutil, 'find_loader')"
    assert (result := python(start + USES_WHAT_IS_GONE + untouched)).returncode == 0, result.stderr


def test_mmdet_needs_the_cap_on_mmcv():
    import mmdet

    if mmdet.__version__ != '3.3.0':
        pytest.skip('the cap is for mmdet 3.3.0')
    assert 'incompatible' in python("import mmcv; mmcv.__version__ = '2.2.0'; import mmdet").stderr
