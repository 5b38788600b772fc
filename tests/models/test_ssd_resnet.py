import pytest
import torch
import torchvision
from mmdet.registry import MODELS
from mmengine import Config
from safetensors.torch import save_file

from mmorbit.errors import MMOrbitError
from mmorbit.models import SSDResNet


def test_size_matches_the_papers_table_4():
    backbone = SSDResNet()
    weights = sum(parameter.numel() for parameter in backbone.parameters())
    convolutions = {n: m for n, m in backbone.named_modules() if isinstance(m, torch.nn.Conv2d)}
    # Keras adds a bias to each convolution, and counts a norm layer's two running statistics.
    as_keras = weights + 3 * sum(layer.out_channels for layer in convolutions.values())
    assert weights == 6_832_192
    assert round(as_keras * 4 / 2**20, 2) == 26.20
    assert sum('downsample' not in name for name in convolutions) == 40


def test_maps_match_the_papers_table_1(root):
    model = MODELS.build(Config.fromfile(root / 'configs/ssd_resnet_go.py').model)
    model.backbone.out_indices = (0, 1, 2)
    stages = model.to('meta').backbone(torch.zeros(2, 3, 600, 600, device='meta'))
    assert [s.shape[1:] for s in stages] == [(256, 150, 150), (512, 75, 75), (512, 38, 38)]
    assert [level.shape[-1] for level in model.neck(stages[2:])] == [38, 19, 10, 5, 3, 1]


@pytest.mark.parametrize('suffix', ['.pth', '.safetensors'])
def test_imagenet_weights_give_resnet50s_features(suffix, tmp_path):
    """With half of stage 3's outer channels silenced, dropping them must change nothing."""
    torch.manual_seed(0)
    reference = torchvision.models.resnet50().eval()
    live = torch.randperm(1024) < 512
    for norm in (reference.layer3[0].downsample[1], *(unit.bn3 for unit in reference.layer3)):
        norm.weight.data = (torch.rand(1024) + 0.1) * live
        norm.running_mean.normal_()
    path = tmp_path / f'resnet50{suffix}'
    (torch.save if suffix == '.pth' else save_file)(reference.state_dict(), path)

    backbone = SSDResNet(init_cfg=dict(type='ImageNet', source=str(path)))
    backbone.init_weights()
    backbone.eval()
    image = torch.randn(1, 3, 64, 64)
    expected = torch.nn.Sequential(*list(reference.children())[:7])(image)[:, live]
    torch.testing.assert_close(backbone(image)[0], expected, rtol=1e-3, atol=1e-2)


def test_other_weights_are_refused(tmp_path):
    torch.save(torchvision.models.resnet18().state_dict(), tmp_path / 'resnet18.pth')
    backbone = SSDResNet(init_cfg=dict(type='ImageNet', source=str(tmp_path / 'resnet18.pth')))
    with pytest.raises(MMOrbitError, match=r'resnet18\.pth is not a ResNet-50'):
        backbone.init_weights()


@pytest.mark.parametrize(
    'dense_names', [('classifier.0', 'classifier.3'), ('pre_logits.fc1', 'pre_logits.fc2')]
)
def test_ssds_vgg_starts_from_the_dense_layers_too(dense_names, monkeypatch):
    """With the units and cells that SSD drops silenced, its convolutions are the dense layers."""
    torch.manual_seed(0)
    features = torchvision.models.vgg.make_layers(torchvision.models.vgg.cfgs['D'])
    fc6, fc7 = torch.nn.Linear(512 * 7 * 7, 4096), torch.nn.Linear(4096, 4096)
    weights = features.state_dict(prefix='features.')
    for name, layer in zip(dense_names, (fc6, fc7), strict=True):
        weights |= layer.state_dict(prefix=f'{name}.')
    monkeypatch.setattr('mmorbit.models.imagenet.locate_weights', str)
    monkeypatch.setattr('mmorbit.models.imagenet.read_state_dict', lambda _: weights)
    backbone = MODELS.build(dict(type='SSDVGG', depth=16, init_cfg=dict(type='ImageNet')))
    backbone.init_weights()

    cells, pooled = torch.randn(512, 3, 3), torch.zeros(512, 7, 7)
    pooled[:, ::3, ::3] = cells
    kept = torch.arange(4096) % 4 == 0
    expected = fc7(fc6(pooled.flatten()).relu() * kept).relu()[kept]
    unpooled = torch.zeros(1, 512, 13, 13)  # SSD has twice the cells
    unpooled[0, :, ::6, ::6] = cells
    torch.testing.assert_close(backbone.features[31:](unpooled)[0, :, 6, 6], expected)
    assert torch.equal(backbone.features[28].weight, features[28].weight)
