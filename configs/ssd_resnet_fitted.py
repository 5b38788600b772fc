# For your own data: input size and anchors are fitted to it, and the rate decays to zero.
_base_ = 'ssd_resnet_go_paper.py'

fit_anchors = True

epochs = 30
train_cfg = dict(max_epochs=epochs)
param_scheduler = [dict(type='CosineAnnealingLR', end=epochs, convert_to_iter_based=True)]
default_hooks = dict(checkpoint=dict(monitor='score/AP', rule='greater'))
custom_hooks = []

# The run ends on the speckle as it is in a test.
train_dataloader = _base_.train_dataloader
train_dataloader.dataset.pipeline[3].until = 0.85
