_base_ = [
    '_base_/models/ssd_resnet.py',
    '_base_/datasets/go.py',
    '_base_/schedules/short_plateau.py',
]

model = dict(backbone=dict(frozen_stages=2))

# So few samples go further in more steps. The average spans as many samples as in the base.
train_dataloader = _base_.train_dataloader
train_dataloader.batch_size = 4
auto_scale_lr = dict(base_batch_size=4)
custom_hooks = _base_.custom_hooks
custom_hooks[-1].update(momentum=0.006, gamma=75)

# The last epoch shows the speckle as it is in a test.
train_cfg = dict(max_epochs=12)
train_dataloader.dataset.pipeline[3].until = 11 / 12
