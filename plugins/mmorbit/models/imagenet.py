"""Starting a backbone from ImageNet weights."""

from mmdet.models.backbones import SSDVGG, ResNet
from mmengine.registry import WEIGHT_INITIALIZERS

from mmorbit.errors import MMOrbitError
from mmorbit.models.ssd_resnet import SSDResNet, narrow_third_stage
from mmorbit.stack.checkpoints import read_state_dict
from mmorbit.weights.imagenet import locate_weights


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
        if isinstance(backbone, SSDVGG):
            family, names = 'VGG-16', names[:-4]  # SSD adds two layers
        else:
            family = f'ResNet-{backbone.depth}'
        try:
            if isinstance(backbone, SSDResNet):
                weights = narrow_third_stage(weights, backbone.feat_dim)
            backbone.load_state_dict({name: weights[name] for name in names}, strict=False)
        except (KeyError, RuntimeError) as error:
            raise MMOrbitError(
                f"{self.source} is not a {family} with torchvision's layer names. "
                f'Use one such as timm/{family.lower().replace("-", "")}.tv_in1k.'
            ) from error
