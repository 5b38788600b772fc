import json
from pathlib import Path

import pytest
import torch
from safetensors import safe_open
from safetensors.torch import load_file, save_file

from mmorbit.engine.trained import open_trained
from mmorbit.errors import MMOrbitError
from mmorbit.model_file.allowed import check_components
from mmorbit.model_file.portable import locate_model, read_description


def test_the_file_holds_the_best_model_and_its_description(tiny_run):
    path, best = tiny_run / 'model.safetensors', torch.load(tiny_run / 'best.pth')
    torch.testing.assert_close(load_file(path), dict(best['state_dict']), rtol=0, atol=0)
    description = read_description(path)
    assert description.classes == ['dihedral', 'plate', 'cylinder']
    assert description.threshold == best['meta']['threshold']
    assert description.preprocess.stretches and not description.preprocess.rule
    assert 'init_cfg' not in json.dumps(description.network)


@pytest.mark.parametrize(
    ('place', 'value', 'cause'),
    [
        ('network.backbone.type', 'builtins.print', 'builtins.print'),
        ('network.backbone.type', {'type': 'BN'}, 'component'),
        ('network.backbone.init_cfg', {'type': 'Pretrained'}, 'init_cfg'),
        ('network.neck._scope_', 'other', '_scope_'),
        ('network.test_cfg.nms.type', 'print', 'print'),
        ('network.test_cfg.nms.type', 'Evil', 'Evil'),
        ('network.backbone.type', 'Unregistered', 'Unregistered'),
        ('network.backbone.type', 'BertModel', 'BertModel'),
        ('network.backbone.type', 'CameraMotionCompensation', 'CameraMotionCompensation'),
        ('network.backbone.style', '__import__("os")', 'style'),
        ('network.backbone.style', ['a/b'], 'style'),
        ('network.backbone', {'type': 'TimmBackbone', 'model_name': 'hf-hub:a/b'}, 'model_name'),
        ('network.train_cfg', {"a': exit(), 'b": 1}, 'exit'),
        ('augmentation', {'zoom': {"a': exit(), 'b": 1}}, 'exit'),
        ('network.teacher_config', 'evil', 'teacher_config'),
        ('network.backbone.pretrained', True, 'pretrained'),
        ('preprocess.backend_args', {}, 'backend_args'),
        ('preprocess.window', 'wide', 'damaged'),
        ('network.train_cfg.custom_imports', 'os', 'custom_imports'),
        ('format_version', 99, 'Upgrade mmorbit'),
        ('threshold', None, 'damaged'),
    ],
)
def test_whatever_could_run_or_fetch_something_is_refused(tiny_run, tmp_path, place, value, cause):
    with safe_open(tiny_run / 'model.safetensors', 'pt') as file:
        fields = node = json.loads(file.metadata()['mmorbit'])
    *parents, key = place.split('.')
    for parent in parents:
        node = node[parent]
    node[key] = value
    save_file({}, tmp_path / 'odd.safetensors', {'mmorbit': json.dumps(fields)})
    with pytest.raises(MMOrbitError, match=rf'odd\.safetensors .*{cause}'):
        open_trained(tmp_path / 'odd.safetensors')


def test_a_shipped_name_gives_way_to_the_users_own_run(tmp_path, monkeypatch):
    monkeypatch.setattr('mmorbit.shipped.PACKAGE', tmp_path / 'package')
    monkeypatch.chdir(tmp_path)
    shipped, own = (
        tmp_path / 'package/model_file/trained/a.safetensors',
        Path('a/model.safetensors'),
    )
    for path in (shipped, own):
        path.parent.mkdir(parents=True)
        path.touch()
        assert locate_model(Path('a')) == path
    with pytest.raises(MMOrbitError, match=r'No model at b\. Check the path, use a,'):
        read_description(locate_model(Path('b')))


def test_only_text_can_name_a_path():
    check_components(dict(type='SwinTransformer', drop_path_rate=0.2), Path('a'))
    with pytest.raises(MMOrbitError, match='weight_path'):
        check_components(dict(type='SwinTransformer', weight_path='beside'), Path('a'))
