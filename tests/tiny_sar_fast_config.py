# sar_fast on a network small enough to train in seconds.
_base_ = '../configs/sar_fast.py'

model = dict(
    backbone=dict(base_channels=8, init_cfg=None, frozen_stages=-1),
    neck=dict(in_channels=[8, 16, 32], out_channels=16),
    bbox_head=dict(in_channels=16),
)
train_dataloader = dict(
    batch_size=4, num_workers=0, persistent_workers=False, sampler=dict(samples=160)
)
train_cfg = dict(max_epochs=2)
optim_wrapper = dict(optimizer=dict(lr=0.02))
