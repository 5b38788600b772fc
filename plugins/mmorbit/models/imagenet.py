"""Starting a backbone from ImageNet weights."""

from mmdet.models.backbones import SSDVGG, ResNet
from mmengine.registry import WEIGHT_INITIALIZERS
from torch import Tensor

from mmorbit.compat.checkpoints import read_state_dict
from mmorbit.errors import MMOrbitError
from mmorbit.model_file.imagenet import locate_weights
from mmorbit.models.ssd_resnet import SSDResNet, narrow_third_stage


@WEIGHT_INITIALIZERS.register_module(name='ImageNet')
class ImageNetInit:
    """Fills an `SSDResNet`, or mmdet's `ResNet` or `SSDVGG`, from torchvision's or timm's names.

    Args:
        source: A Hugging Face model name, or a `.safetensors` or `.pth` file.
    """

    def __init__(self, source: str = 'timm/resnet50.tv_in1k') -> None:
        self.source = source

    def __call__(self, backbone: ResNet | SSDVGG) -> None:
        weights = read_state_dict(locate_weights(self.source))
        names = [name for name in backbone.state_dict() if 'tracked' not in name]
        family = 'VGG-16' if isinstance(backbone, SSDVGG) else f'ResNet-{backbone.depth}'
        try:
            if isinstance(backbone, SSDResNet):
                weights = narrow_third_stage(weights, backbone.feat_dim)
            elif isinstance(backbone, SSDVGG):
                weights |= zip(names[-4:], _thinned_classifier(weights), strict=True)
            elif backbone.conv1.in_channels == 1:
                weights['conv1.weight'] = weights['conv1.weight'].sum(dim=1, keepdim=True)
            backbone.load_state_dict({name: weights[name] for name in names}, strict=False)
        except (KeyError, RuntimeError) as error:
            raise MMOrbitError(
                f"{self.source} is not a {family} with torchvision's layer names. "
                f'Use one such as timm/{family.lower().replace("-", "")}.tv_in1k.'
            ) from error


def _thinned_classifier(weights: dict[str, Tensor]) -> list[Tensor]:
    """VGG's first two dense layers, subsampled into the convolutions that SSD makes of them."""
    timm = 'pre_logits.fc1.weight' in weights
    fc6, fc7 = ('pre_logits.fc1', 'pre_logits.fc2') if timm else ('classifier.0', 'classifier.3')
    return [
        weights[f'{fc6}.weight'].reshape(4096, 512, 7, 7)[::4, :, ::3, ::3],
        weights[f'{fc6}.bias'][::4],
        weights[f'{fc7}.weight'].reshape(4096, 4096, 1, 1)[::4, ::4],
        weights[f'{fc7}.bias'][::4],
    ]
