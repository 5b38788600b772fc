"""The CUDA paths, against the CPU's float32. They are skipped where there is no GPU."""

import numpy as np
import pytest
import torch
from torch import nn

import mmorbit
from mmorbit.engine import ConvMuon
from mmorbit.synthetic.go.dataset import go_folder
from mmorbit.synthetic.spacecraft.designs import design_craft
from mmorbit.synthetic.spacecraft.photographs import photograph
from mmorbit.synthetic.spacecraft.settings import Settings

pytestmark = pytest.mark.skipif(not torch.cuda.is_available(), reason='needs a CUDA GPU')


@pytest.fixture(
    params=[((6, 1), torch.float32), ((7, 5), torch.float16), ((9, 0), torch.bfloat16)],
    ids=['float32', 'float16', 'bfloat16'],
)
def precision(request, monkeypatch):
    """The card is taken for one of each generation, up to its own."""
    capability, dtype = request.param
    if dtype == torch.bfloat16 and not torch.cuda.is_bf16_supported(including_emulation=False):
        pytest.skip('the GPU has no bfloat16')
    monkeypatch.setattr('torch.cuda.get_device_capability', lambda *device: capability)
    return dtype


@pytest.mark.parametrize('overflow', [False, True])
def test_a_loss_scaler_changes_no_step_of_muon_and_skips_an_overflow(overflow):
    def stepped(scaler, factor):
        torch.manual_seed(0)
        network = nn.Sequential(nn.Conv2d(8, 16, 3), nn.Conv2d(16, 2, 1)).cuda()
        optimizer = ConvMuon(network.parameters(), lr=0.1)
        if scaler:
            loss = factor * network(torch.randn(4, 8, 9, 9).cuda()).square().mean()
            scaler.scale(loss).backward()
            scaler.step(optimizer)
        return network.state_dict(), [one['exp_avg'] for one in optimizer.state.values()]

    scaled = stepped(torch.amp.GradScaler(), torch.inf if overflow else 1)
    plain = stepped(None if overflow else torch.amp.GradScaler(enabled=False), 1)
    torch.testing.assert_close(scaled, plain, atol=1e-3, rtol=1e-2)


def test_a_model_trains_validates_exports_and_predicts(precision, tmp_path):
    seen = set()

    def note(layer, inputs, output):
        if isinstance(layer, nn.Conv2d):
            seen.add((layer.training, output.device.type, output.dtype))

    options = {'train_dataloader.sampler.samples': 45, 'train_dataloader.num_workers': 2}
    with nn.modules.module.register_module_forward_hook(note):
        run = mmorbit.train('sar_fast_demo', work_dir=tmp_path, cfg_options=options)
    assert seen == {(True, 'cuda', precision), (False, 'cuda', precision)}
    assert run.scores['AP50'] > 70

    with torch.backends.cudnn.flags(enabled=True, allow_tf32=True):
        mmorbit.export(run)  # it raises if the graph disagrees
    on_gpu, exported = (mmorbit.Detector(run, device) for device in ('cuda', 'cpu'))
    assert exported.exported and not mmorbit.Detector(run).exported
    for file in sorted((go_folder() / 'val').iterdir()):
        assert_alike(on_gpu, exported, file)


def test_the_shipped_mask_model_predicts_as_on_a_cpu(precision):
    on_gpu, on_cpu = (mmorbit.Detector('spacecraft-parts', device) for device in ('cuda', 'cpu'))
    rng = np.random.default_rng(0)
    pictures = (one.picture for one in photograph(design_craft(rng), 3, Settings(), rng))
    assert sum(assert_alike(on_gpu, on_cpu, np.array(one)[..., ::-1]) for one in pictures)


def assert_alike(detector, reference, image):
    """Returns how many detections were compared: those well above the threshold."""
    found = detector(image)
    sure = [one for one in reference(image) if one.score > reference.threshold + 0.1]
    for one in sure:
        assert any(
            other.label == one.label
            and abs(other.score - one.score) < 0.1
            and (other.shape ^ one.shape).area < 0.15 * one.shape.area
            for other in found
        )
    return len(sure)
