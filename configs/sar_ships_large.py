# For a GPU: the same training, of an ImageNet ResNet-34.
_base_ = 'sar_ships.py'

widths = (64, 128, 256, 512)
model = dict(
    backbone=dict(
        _delete_=True,
        type='ResNet',
        depth=34,
        in_channels=1,
        norm_eval=False,
        init_cfg=dict(type='ImageNet', source='timm/resnet34.tv_in1k'),
    ),
    neck=dict(in_channels=widths),
    bbox_head=dict(in_channels=widths[0], feat_channels=96),
)
optim_wrapper = dict(
    optimizer=dict(lr=0.004), paramwise_cfg=dict(custom_keys=dict(backbone=dict(lr_mult=0.3)))
)
