# The paper's network at 192 pixels, on a short decaying schedule.
_base_ = 'ssd_resnet_go_paper.py'

size, epochs = 192, 5

model = dict(
    neck=dict(out_channels=(512, 256, 256, 256), level_strides=(2, 2, 2), level_paddings=(1, 1, 1)),
    bbox_head=dict(
        in_channels=(512, 256, 256, 256),
        anchor_generator=dict(input_size=size, num_levels=4, scale_range=(0.2, 0.62)),
    ),
)

train_dataloader = _base_.train_dataloader
val_dataloader = _base_.val_dataloader
test_dataloader = _base_.test_dataloader
train_dataloader.dataset.pipeline[-2].scale = (size, size)
val_dataloader.dataset.pipeline[-2].scale = (size, size)
test_dataloader.dataset.pipeline[1].scale = (size, size)

train_cfg = dict(max_epochs=epochs)
param_scheduler = [dict(type='CosineAnnealingLR', end=epochs, convert_to_iter_based=True)]
custom_hooks = []
