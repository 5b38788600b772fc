# Mask R-CNN as mmdet trains it: float32, its own box losses, and its 1x schedule at a batch of 2.
_base_ = 'mask_rcnn_spacecraft.py'

box_loss = dict(_delete_=True, type='L1Loss')
model = dict(rpn_head=dict(loss_bbox=box_loss), roi_head=dict(bbox_head=dict(loss_bbox=box_loss)))

train_dataloader = dict(batch_size=2)
auto_scale_lr = dict(base_batch_size=2)
train_cfg = dict(max_epochs=12, val_interval=12)
optim_wrapper = dict(type='OptimWrapper', optimizer=dict(lr=0.0025))
param_scheduler = [
    dict(type='LinearLR', start_factor=0.001, end=1, convert_to_iter_based=True),
    dict(type='MultiStepLR', milestones=[8, 11], gamma=0.1),
]
_base_.default_hooks.pop('tuned_path')
