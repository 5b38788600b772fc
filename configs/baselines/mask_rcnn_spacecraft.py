# mmdet's Mask R-CNN, with the RSD paper's losses, data and optimizer.
_base_ = [
    'mmdet::_base_/models/mask-rcnn_r50_fpn.py',
    '../_base_/datasets/spacecraft.py',
    '../_base_/schedules/two_rates.py',
]

model = dict(
    data_preprocessor=dict(pad_value=-2),  # black, once normalized
    backbone=dict(init_cfg=dict(_delete_=True, type='ImageNet', source='timm/resnet50.tv_in1k')),
    rpn_head=dict(loss_bbox=dict(type='SmoothL1Loss', beta=1.0)),
    roi_head=dict(
        bbox_head=dict(num_classes=2, loss_bbox=dict(type='SmoothL1Loss', beta=1.0)),
        mask_head=dict(num_classes=2),
    ),
)

default_hooks = dict(checkpoint=dict(monitor='score/mask_AP'))
val_evaluator = dict(type='MaskF1Metric')
test_evaluator = dict(type='MaskF1Metric')
