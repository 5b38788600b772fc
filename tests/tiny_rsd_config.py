# rsd_spacecraft on a network and a set small enough to train in seconds.
_base_ = '../configs/rsd_spacecraft.py'

model = dict(
    backbone=dict(depth=18, base_channels=8, init_cfg=None),
    neck=dict(in_channels=[8, 16, 32, 64], out_channels=16),
    rpn_head=dict(in_channels=16, feat_channels=16),
    roi_head=dict(
        bbox_roi_extractor=dict(out_channels=16),
        bbox_head=dict(in_channels=16, fc_out_channels=32),
        mask_roi_extractor=dict(out_channels=16),
        mask_head=dict(in_channels=16, conv_out_channels=8, num_convs=1),
    ),
    train_cfg=dict(rpn_proposal=dict(nms_pre=100), rcnn=dict(sampler=dict(num=32))),
    test_cfg=dict(rpn=dict(max_per_img=20), rcnn=dict(max_per_img=5)),
)

train_dataloader = _base_.train_dataloader
val_dataloader = _base_.val_dataloader
test_dataloader = _base_.test_dataloader
train_dataloader.update(batch_size=2, num_workers=0, persistent_workers=False)
train_dataloader.sampler.samples = 8
train_dataloader.dataset.pipeline[3].scale = (96, 96)
val_dataloader.dataset.pipeline[1].scale = (96, 96)
test_dataloader.dataset.pipeline[1].scale = (96, 96)
train_dataloader.dataset.update(spacecraft=4, views=4, size=96)
val_dataloader.dataset.update(spacecraft=4, views=4, size=96)
test_dataloader.dataset.update(spacecraft=4, views=4, size=96)

train_cfg = dict(max_epochs=2)
