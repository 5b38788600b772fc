import tarfile

import pytest
import torch

from mmorbit.errors import MMOrbitError
from mmorbit.stack.checkpoints import read_checkpoint


def write_tar(path):
    with tarfile.open(path, 'w') as archive:
        archive.addfile(tarfile.TarInfo('storages'))


def write_torchscript(path):
    torch.jit.trace(torch.nn.ReLU(), torch.ones(1)).save(str(path))


@pytest.mark.parametrize('write', [write_tar, write_torchscript])
def test_archives_that_an_old_torch_would_run_never_reach_it(write, tmp_path, monkeypatch):
    write(tmp_path / 'theirs.pth')
    monkeypatch.setattr(torch, 'load', lambda *arguments, **options: {})
    with pytest.raises(MMOrbitError, match=r'theirs\.pth.*more than weights'):
        read_checkpoint(tmp_path / 'theirs.pth')


@pytest.mark.parametrize('zipped', [True, False])
def test_both_plain_formats_open(zipped, tmp_path):
    torch.save(
        {'bias': torch.zeros(999)}, tmp_path / 'a.pth', _use_new_zipfile_serialization=zipped
    )
    assert read_checkpoint(tmp_path / 'a.pth')['bias'].tolist() == [0] * 999
