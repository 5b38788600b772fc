import subprocess
import sys

import pytest
from PIL import Image


def test_nothing_touches_the_network(hulls, tiny_config, tmp_path):
    pytest.importorskip('onnxruntime')
    Image.fromarray(hulls([(40, 50, 80, 62)])).save(tmp_path / 'sea.tif')
    commands = [['train', tiny_config], ['test', tiny_config], ['export', 'work_dirs/tiny_config']]
    commands += [['predict', 'sar-ships', 'sea.tif'], ['doctor']]
    program = f"""
import os, sys
calls = ('socket.connect', 'socket.getaddrinfo', 'socket.gethostbyname', 'socket.sendto')
sys.addaudithook(lambda event, _: event in calls and os._exit(9))
from mmorbit.cli import main
sys.exit(any(map(main, {commands})))
"""
    subprocess.run([sys.executable, '-c', program], cwd=tmp_path, check=True)
