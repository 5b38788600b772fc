import threading

from safetensors.torch import load_file
from torch.testing import assert_close

import mmorbit
from mmorbit.transforms import TargetMosaic


def test_a_second_thread_loads_ahead_and_changes_no_weight(root, tmp_path, monkeypatch):
    monkeypatch.setenv('MMORBIT_FLOAT32', '1')
    monkeypatch.setattr('torch.get_num_threads', lambda: 2)
    monkeypatch.setattr('torch.set_num_threads', lambda count: None)
    monkeypatch.setattr('torch.backends.cpu.get_cpu_capability', lambda: 'AVX2')
    loaders, transform = set(), TargetMosaic.transform
    monkeypatch.setattr(
        TargetMosaic,
        'transform',
        lambda *sample: loaders.add(threading.get_ident()) or transform(*sample),
    )
    options = {'train_cfg.val_begin': 9, 'train_dataloader.sampler.samples': 9}
    for split in ('train', 'val', 'test'):
        options[f'{split}_dataloader.dataset'] = dict(train_images=16, test_images=4)

    def weights(name, **more):
        recipe, folder = root / 'tests/tiny_sar_fast_config.py', tmp_path / name
        run = mmorbit.train(
            recipe, work_dir=folder, epochs=2, device='cpu', cfg_options=options | more
        )
        return load_file(run.model)

    alone = weights('alone', **{'default_hooks.two_cores.type': 'DistSamplerSeedHook'})
    assert len(loaders) == 1
    assert_close(weights('shared'), alone, rtol=0, atol=0)
    assert len(loaders) == 2
