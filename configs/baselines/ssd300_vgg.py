# mmdet's SSD300, with the SAR paper's data and schedule.
_base_ = [
    'mmdet::_base_/models/ssd300.py',
    '../_base_/datasets/go_plain.py',
    '../_base_/schedules/plateau.py',
]

model = dict(
    data_preprocessor=dict(std=[58.395, 57.12, 57.375]),  # as these weights expect
    backbone=dict(init_cfg=dict(_delete_=True, type='ImageNet', source='timm/vgg16.tv_in1k')),
    # It is SSDHead on images that have targets, but it can predict.
    bbox_head=dict(type='BackgroundSSDHead', num_classes=3),
)

size = (300, 300)
_base_.train_dataloader.dataset.pipeline[-2].scale = size
_base_.val_dataloader.dataset.pipeline[-2].scale = size
_base_.test_dataloader.dataset.pipeline[1].scale = size
