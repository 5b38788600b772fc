import timm
import torch
from torch.nn.functional import interpolate

from mmorbit.models import FineViT


def test_its_transformer_runs_as_timms_does_and_does_not_learn():
    torch.manual_seed(0)
    backbone, images, seen = FineViT().eval(), torch.randn(2, 3, 72, 120), []
    vit = backbone.network.model
    reference = timm.create_model('vit_small_patch14_dinov2', img_size=(42, 70))
    places = interpolate(vit.pos_embed[:, 1:].mT.reshape(1, -1, 37, 37), (3, 5), mode='bicubic')
    places = torch.cat([vit.pos_embed[:, :1], places.flatten(2).mT], dim=1)
    reference.load_state_dict(vit.state_dict() | {'pos_embed': places}, strict=False)
    for network in (vit, reference):
        network.blocks[-1].register_forward_hook(lambda _, inputs, tokens: seen.append(tokens))
    fine, coarse = backbone(images)
    reference(interpolate(images, (42, 70), mode='bilinear'))
    assert torch.allclose(*seen, atol=1e-5)
    assert (fine.shape[2:], coarse.shape[2:]) == ((18, 30), (9, 15))

    coarse.sum().backward()
    learning = {
        key.split('.')[0] for key, one in backbone.named_parameters() if one.grad is not None
    }
    assert learning == {'stem', 'down', 'up'}
