import torch
from mmdet.registry import MODELS
from mmengine import Config
from mmengine.structures import InstanceData


def losses_of(head_type, config_path, boxes):
    model = Config.fromfile(config_path).model
    head = MODELS.build({**model.bbox_head, 'type': head_type, 'train_cfg': model.train_cfg})
    torch.manual_seed(0)
    scores = [torch.randn(1, 6 * 4, side, side) for side in (4, 2)]
    truth = InstanceData(
        bboxes=torch.tensor(boxes).reshape(-1, 4), labels=torch.zeros(len(boxes), dtype=torch.long)
    )
    meta = dict(img_shape=(64, 64), pad_shape=(64, 64))
    losses = head.loss_by_feat(scores, scores, [truth], [meta])
    return scores, {name: sum(values).item() for name, values in losses.items()}


def test_an_empty_image_costs_its_32_hardest_boxes(tiny_config):
    scores, losses = losses_of('BackgroundSSDHead', tiny_config, [])
    logits = torch.cat([level.permute(0, 2, 3, 1).reshape(-1, 4) for level in scores])
    expected = (-logits.softmax(1)[:, 3].log()).sort().values[-32:].sum()
    torch.testing.assert_close(losses['loss_cls'], expected.item(), rtol=1e-5, atol=0)
    assert losses['loss_bbox'] == 0


def test_an_image_with_a_target_costs_what_it_does_in_stock_ssd(tiny_config):
    box = [[10.0, 12.0, 30.0, 28.0]]
    ours, stock = (
        losses_of(head, tiny_config, box)[1] for head in ('BackgroundSSDHead', 'SSDHead')
    )
    assert ours == stock
