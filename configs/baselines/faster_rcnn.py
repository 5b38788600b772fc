# mmdet's Faster R-CNN R50, with the SAR paper's data and schedule.
_base_ = [
    'mmdet::_base_/models/faster-rcnn_r50_fpn.py',
    '../_base_/datasets/go_plain.py',
    '../_base_/schedules/plateau.py',
]

model = dict(
    backbone=dict(init_cfg=dict(_delete_=True, type='ImageNet', source='timm/resnet50.tv_in1k')),
    roi_head=dict(bbox_head=dict(num_classes=3)),
)

# Its norm layers are frozen, so it takes mmdet's small batches and a rate to match.
train_dataloader = dict(batch_size=2)
optim_wrapper = dict(optimizer=dict(lr=1e-4))
