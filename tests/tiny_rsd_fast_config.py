# rsd_fast on a network and a set small enough to train in seconds.
_base_ = '../configs/rsd_fast.py'

model = dict(
    backbone=dict(base_channels=8, init_cfg=None),
    neck=dict(in_channels=[8, 16, 32, 64], out_channels=16),
    mask_head=dict(in_channels=16, detail_channels=4),
    test_cfg=dict(mask_thr=0.1, score_thr=0, max_per_img=5),
)

train_dataloader = _base_.train_dataloader
val_dataloader = _base_.val_dataloader
test_dataloader = _base_.test_dataloader
train_dataloader.update(num_workers=0, persistent_workers=False)
train_dataloader.sampler.samples = 40
train_dataloader.dataset.pipeline[2].size = 96
val_dataloader.dataset.pipeline[1].scale = (96, 96)
test_dataloader.dataset.pipeline[1].scale = (96, 96)
train_dataloader.dataset.update(spacecraft=4, views=4, size=96)
val_dataloader.dataset.update(spacecraft=4, views=4, size=96)
test_dataloader.dataset.update(spacecraft=4, views=4, size=96)

train_cfg = dict(max_epochs=2)
optim_wrapper = dict(optimizer=dict(lr=0.03))
