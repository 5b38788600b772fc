# sar_fast for ships: rotated boxes, simulated harbours and two polarisations.
_base_ = 'sar_fast.py'

model = dict(bbox_head=dict(type='RotatedCentreHead'), test_cfg=dict(weigh_contrast=True))
train_dataloader = _base_.train_dataloader
train_dataloader.update(batch_size=16, sampler=dict(samples=16000))
train_dataloader.dataset.pipeline[3].update(
    rotated=True, harbour_prob=0.35, rough_prob=0.1, aug_prob=(0.9, 0.3), channels=1
)
dual_pol = dict(type='Radiometry', logarithmic=True, dual_pol=True)
train_dataloader.dataset.pipeline[1] = dual_pol
_base_.val_dataloader.dataset.pipeline[1] = _base_.test_dataloader.dataset.pipeline[1] = dual_pol
default_hooks = dict(distilling=dict(type='DistillingHook', teacher=None))
train_cfg = dict(val_interval=4)
auto_scale_lr = dict(base_batch_size=16)
