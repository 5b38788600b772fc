import pytest
import torch
from torch.nn.functional import pixel_unshuffle

from mmorbit.models import PatchResNet


@pytest.mark.parametrize('channels', [1, 3])
def test_its_stem_sees_the_patches_of_its_first_channels(channels):
    model, images, seen = PatchResNet([8], [1], channels), torch.rand(2, 3, 8, 12), []
    model.stem.register_forward_pre_hook(lambda stem, inputs: seen.extend(inputs))
    model(images)
    assert torch.equal(seen[0], pixel_unshuffle(images[:, :channels], 4))
