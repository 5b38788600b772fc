import os
import subprocess
import sys
from http.server import BaseHTTPRequestHandler, HTTPServer
from threading import Thread

import pytest

BY_NAME = """
from mmorbit.model_file.imagenet import locate_weights
locate_weights('timm/resnet18.tv_in1k')
"""
BY_TIMM = """
from types import SimpleNamespace
from mmorbit.models.timm_backbone import TimmWeights
TimmWeights()(SimpleNamespace(model_name='resnet18.tv_in1k', stages=None))
"""


@pytest.mark.parametrize('program', [BY_NAME, BY_TIMM], ids=['name', 'timm'])
def test_a_mirror_is_asked_under_a_timeout_of_decades(program, tmp_path):
    asked = []

    class EmptyMirror(BaseHTTPRequestHandler):
        def do_HEAD(self):
            asked.append(self.path)
            self.send_error(404)

    with HTTPServer(('127.0.0.1', 0), EmptyMirror) as server:
        Thread(target=server.serve_forever, daemon=True).start()
        own = dict(HF_ENDPOINT=f'http://127.0.0.1:{server.server_port}', HF_HUB_OFFLINE='0')
        own |= dict(HF_HUB_CACHE=str(tmp_path), HF_HUB_ETAG_TIMEOUT='1500000000')
        command = [sys.executable, '-c', program]
        result = subprocess.run(command, env=os.environ | own, capture_output=True, text=True)
        server.shutdown()
    assert '/timm/resnet18.tv_in1k/resolve/main/model.safetensors' in asked, result.stderr
