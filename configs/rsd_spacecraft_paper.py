# The paper's own schedule: 40,000 steps at 0.001 and 17,000 at 0.0001, in epochs of 500.
_base_ = 'rsd_spacecraft.py'

train_dataloader = dict(batch_size=2)
train_cfg = dict(max_epochs=114)
optim_wrapper = dict(optimizer=dict(lr=0.001))
auto_scale_lr = dict(base_batch_size=2)
param_scheduler = [dict(type='MultiStepLR', milestones=[80], gamma=0.1)]
