# mmdet's SSD300, with the SAR paper's data and schedule.
_base_ = [
    'mmdet::_base_/models/ssd300.py',
    '../_base_/datasets/go_plain.py',
    '../_base_/schedules/plateau.py',
]

size = (300, 300)

# The paper's scales and SSD's own ratios. With mmdet's COCO scales the finest map gets no target,
# and its gradient, all from background, silences most of the backbone.
anchors = dict(
    _delete_=True,
    type='AspectRatioAnchorGenerator',
    input_size=size[0],
    scale_range=(0.2, 0.9),
    ratios=(1, 2, 3, 1 / 2, 1 / 3),
)
model = dict(
    data_preprocessor=dict(std=[58.395, 57.12, 57.375]),  # as these weights expect
    backbone=dict(init_cfg=dict(_delete_=True, type='ImageNet', source='timm/vgg16.tv_in1k')),
    # It is SSDHead on images that have targets, but it can predict.
    bbox_head=dict(type='BackgroundSSDHead', num_classes=3, anchor_generator=anchors),
)

_base_.train_dataloader.dataset.pipeline[-2].scale = size
_base_.val_dataloader.dataset.pipeline[-2].scale = size
_base_.test_dataloader.dataset.pipeline[1].scale = size
