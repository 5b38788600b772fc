# rsd_fast for a run of minutes: smaller pictures, and no fourth stage.
_base_ = 'rsd_fast.py'

model = dict(
    backbone=dict(num_stages=3, strides=(1, 2, 2), dilations=(1, 1, 1), out_indices=(0, 1, 2)),
    neck=dict(
        in_channels=[64, 128, 256],
        num_outs=5,
        add_extra_convs='on_output',
        dense_levels=(1, 2, 3, 4),
    ),
)

magnification = 0.8
size = round(512 * magnification)
_base_.train_dataloader.dataset.pipeline[2].size = size
_base_.val_dataloader.dataset.pipeline[1].scale = (size, size)
_base_.test_dataloader.dataset.pipeline[1].scale = (size, size)

train_dataloader = dict(sampler=dict(samples=240))
train_cfg = dict(val_interval=_base_.epochs)  # a validation costs as much as an epoch
optim_wrapper = dict(optimizer=dict(lr=4e-3))
