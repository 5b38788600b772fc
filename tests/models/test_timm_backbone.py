import torch

from mmorbit.models import TimmBackbone


def test_fewer_stages_give_the_same_maps_with_no_idle_weights():
    whole, cut = (TimmBackbone('convnext_atto', (4, 8, 16), stages=n) for n in (None, 3))
    assert cut.load_state_dict(whole.state_dict(), strict=False).unexpected_keys
    images = torch.randn(1, 1, 64, 96)
    maps = cut(images)
    assert all(map(torch.equal, maps, whole(images), strict=True))
    sum(level.sum() for level in maps).backward()
    assert all(weight.grad is not None for weight in cut.parameters())
