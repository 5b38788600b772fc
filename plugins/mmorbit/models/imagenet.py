"""Starting a backbone from ImageNet weights."""

from mmdet.models.backbones.resnet import ResNet
from mmengine.registry import WEIGHT_INITIALIZERS

from mmorbit.errors import MMOrbitError
from mmorbit.models.ssd_resnet import SSDResNet, narrow_third_stage
from mmorbit.stack.checkpoints import read_state_dict
from mmorbit.weights.imagenet import locate_weights


@WEIGHT_INITIALIZERS.register_module(name='ImageNet')
class ImageNetInit:
    """Fills an `SSDResNet`, or mmdet's `ResNet`, from weights with torchvision's or timm's names.

    Args:
        source: A Hugging Face model name, or a `.safetensors` or `.pth` file.
    """

    def __init__(self, source: str = 'timm/resnet50.tv_in1k') -> None:
        self.source = source

    def __call__(self, backbone: ResNet) -> None:
        weights = read_state_dict(locate_weights(self.source))
        try:
            if isinstance(backbone, SSDResNet):
                weights = narrow_third_stage(weights, backbone.feat_dim)
            backbone.load_state_dict(
                {name: weights[name] for name in backbone.state_dict() if 'tracked' not in name},
                strict=False,
            )
        except (KeyError, RuntimeError) as error:
            raise MMOrbitError(
                f"{self.source} is not a ResNet-{backbone.depth} with torchvision's layer names. "
                f'Use one such as timm/resnet{backbone.depth}.tv_in1k.'
            ) from error
