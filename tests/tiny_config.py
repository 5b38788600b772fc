# The paper's recipe on a network and a set small enough to train in seconds.
_base_ = '../configs/ssd_resnet_go_paper.py'

model = dict(
    backbone=dict(base_channels=4, init_cfg=None),
    neck=dict(in_channels=(32,), out_channels=(32, 16), level_strides=(2,), level_paddings=(1,)),
    bbox_head=dict(
        in_channels=(32, 16),
        anchor_generator=dict(input_size=64, num_levels=2, scale_range=(0.25, 0.45)),
    ),
)

train_dataloader = _base_.train_dataloader
val_dataloader = _base_.val_dataloader
test_dataloader = _base_.test_dataloader
train_dataloader.update(batch_size=4, num_workers=0, persistent_workers=False)
train_dataloader.sampler.samples = 12
train_dataloader.dataset.pipeline[-2].scale = (64, 64)
val_dataloader.dataset.pipeline[-2].scale = (64, 64)
test_dataloader.dataset.pipeline[1].scale = (64, 64)
train_dataloader.dataset.update(train_images=16, test_images=4)
val_dataloader.dataset.update(train_images=16, test_images=4)
test_dataloader.dataset.update(train_images=16, test_images=4)

train_cfg = dict(max_epochs=2)
