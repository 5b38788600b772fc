# As in the paper, VGG sees half the residual network's side, and gives maps of the same sizes.
_base_ = 'residual_saliency.py'

side, widths = (96, 96), (512, 1024, 256, 256)
model = dict(
    backbone=dict(
        _delete_=True,
        type='SSDVGG',
        depth=16,
        init_cfg=dict(type='ImageNet', source='timm/vgg16.tv_in1k'),
    ),
    neck=dict(
        in_channels=widths[:2], out_channels=widths, level_strides=(2, 2), level_paddings=(1, 1)
    ),
    bbox_head=dict(in_channels=widths, anchor_generator=dict(input_size=side[0])),
)
_base_.train_dataloader.dataset.pipeline[-2].scale = side
_base_.val_dataloader.dataset.pipeline[-2].scale = side
_base_.test_dataloader.dataset.pipeline[1].scale = side
