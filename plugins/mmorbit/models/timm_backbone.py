"""Any of timm's networks as a backbone."""

from collections.abc import Sequence
from contextlib import suppress
from functools import partial
from typing import Any

from mmdet.registry import MODELS
from mmengine.model import BaseModule
from mmengine.registry import WEIGHT_INITIALIZERS
from torch import Tensor, nn
from torch.nn.functional import interpolate

from mmorbit.compat.requirements import require_stack
from mmorbit.errors import MMOrbitError
from mmorbit.model_file.imagenet import limit_hub_timeout

# How the families that are built for one input size are told to take others.
ANY_SIZE: tuple[dict[str, Any], ...] = (
    {'dynamic_img_size': True, 'dynamic_img_pad': True},
    {'strict_img_size': False},
)


@MODELS.register_module()
class TimmBackbone(BaseModule):
    """Gives a map at each of `strides`, resampling the nearest where the network has none there.

    A network that takes only one size sees each image resized to it. `init_cfg=dict(
    type='TimmWeights')` starts it from its pre-trained weights.

    Args:
        model_name: timm's, such as `convnext_nano` or `resnet18.a1_in1k`.
        out_channels: If given, 1x1 convolutions bring the maps to these widths.
        stages: If given, the network ends at this many of its maps, and has no later weights.

    Example:
        >>> import torch
        >>> maps = TimmBackbone('resnet18', (16, 32))(torch.zeros(2, 3, 64, 96))
        >>> [tuple(level.shape[1:]) for level in maps]
        [(256, 4, 6), (512, 2, 3)]
    """

    def __init__(
        self,
        model_name: str,
        strides: Sequence[int] = (4, 8, 16, 32),
        out_channels: Sequence[int] | None = None,
        init_cfg: dict[str, Any] | None = None,
        stages: int | None = None,
    ) -> None:
        super().__init__(init_cfg)
        self.model_name, self.strides, self.stages = model_name, strides, stages
        self.network, self.fixed_size = timm_features(model_name, False, stages)
        own, widths = self.network.feature_info.reduction(), self.network.feature_info.channels()
        if len(set(own)) == 1:  # a plain transformer's layers, from early to late
            self.levels = [max(len(own) - back, 0) for back in range(len(strides), 0, -1)]
        else:
            self.levels = [_nearest(own, stride) for stride in strides]
        self.widths = [widths[level] for level in self.levels]
        self.out_channels = list(out_channels or self.widths)
        self.projections = nn.ModuleList(
            nn.Identity() if width == wanted else nn.Conv2d(width, wanted, 1)
            for width, wanted in zip(self.widths, self.out_channels, strict=True)
        )

    def forward(self, images: Tensor) -> tuple[Tensor, ...]:
        seen = images.expand(-1, 3, -1, -1)
        if self.fixed_size:
            seen = interpolate(seen, self.fixed_size, mode='bilinear')
        maps, outputs = self.network(seen), []
        channels_last = getattr(self.network, 'output_fmt', None) == 'NHWC'
        for level, stride, project in zip(self.levels, self.strides, self.projections, strict=True):
            features = maps[level].permute(0, 3, 1, 2) if channels_last else maps[level]
            size = [(side + stride - 1) // stride for side in images.shape[2:]]
            outputs.append(interpolate(project(features), size, mode='bilinear'))
        return tuple(outputs)


@WEIGHT_INITIALIZERS.register_module(name='TimmWeights')
class TimmWeights:
    def __call__(self, backbone: TimmBackbone) -> None:
        limit_hub_timeout()
        try:
            trained, _ = timm_features(backbone.model_name, True, backbone.stages)
        except Exception as error:  # the hub raises its HTTP client's errors as well as its own
            raise MMOrbitError(
                f'Cannot download the weights of {backbone.model_name} ({type(error).__name__}). '
                'To train without them: --cfg-options model.backbone.init_cfg=None'
            ) from error
        backbone.network.load_state_dict(trained.state_dict())


def timm_features(
    name: str, pretrained: bool, stages: int | None = None
) -> tuple[Any, tuple[int, int] | None]:
    """The network, and the height and width of its input if it takes no other."""
    require_stack('timm')
    import timm

    if ':' in name or not timm.is_model(name):
        raise MMOrbitError(f'timm has no model named {name}. timm.list_models() lists them.')
    kept: dict[str, Any] = {'out_indices': tuple(range(stages))} if stages else {}
    create = partial(timm.create_model, name, pretrained, features_only=True, **kept)
    try:
        told = timm.get_pretrained_cfg(name)
        for options in ANY_SIZE if told and told.fixed_input_size else ({},):
            with suppress(TypeError):
                return create(**options), None
        network: Any = create()
    except RuntimeError as error:
        raise MMOrbitError(f'timm gives no feature maps of {name} ({error}).') from error
    return network, network.pretrained_cfg['input_size'][1:]


def _nearest(strides: Sequence[int], wanted: int) -> int:
    """Of two at one stride, the later."""
    return min(
        reversed(range(len(strides))), key=lambda n: max(strides[n] / wanted, wanted / strides[n])
    )
