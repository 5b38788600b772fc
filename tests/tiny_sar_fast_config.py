# sar_fast on a network and images small enough to train in seconds.
_base_ = '../configs/sar_fast.py'

widths = (16, 32)
model = dict(
    backbone=dict(widths=widths, blocks=(1, 1)),
    neck=dict(in_channels=widths),
    bbox_head=dict(in_channels=16, feat_channels=16),
)
_base_.train_dataloader.dataset.pipeline[3].side = 128
train_dataloader = dict(num_workers=0, persistent_workers=False, sampler=dict(samples=24))
train_cfg = dict(val_interval=20)  # all epochs run, so that the rate decays and the boxes settle
