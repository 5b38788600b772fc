"""The paper's Table 4, counted from the models."""

from collections.abc import Iterator

HEADINGS = ('Backbone', 'Layers', 'MiB', 'MiB, as Keras counts', 'The paper: layers', 'MB')


def rows() -> Iterator[tuple[object, ...]]:
    """Keras gives each convolution a bias, and counts a norm layer's running statistics."""
    from torch import nn

    from mmorbit.compat.requirements import require_stack

    require_stack()
    from mmdet.models import SSDVGG

    from mmorbit.models import SSDResNet

    vgg = SSDVGG(16).features[:-4]  # without the two layers that SSD adds
    for title, model, paper in [
        ('VGG-16', vgg, (13, '56.13')),
        ('Residual', SSDResNet(), (40, '26.20')),
    ]:
        layers = {name: one for name, one in model.named_modules() if isinstance(one, nn.Conv2d)}
        own = sum(weight.numel() for weight in model.parameters())
        further = sum(layer.out_channels for layer in layers.values() if layer.bias is None)
        further += sum(values.numel() for values in model.buffers() if values.is_floating_point())
        depth = sum('downsample' not in name for name in layers)
        yield title, depth, *(f'{4 * count / 2**20:.2f}' for count in (own, own + further)), *paper
