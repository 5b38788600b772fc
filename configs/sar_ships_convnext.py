# sar_ships_gpu on the first three stages of an ImageNet ConvNeXt-T.
_base_ = 'sar_ships_gpu.py'

widths = (96, 128, 192)
backbone = dict(
    _delete_=True,
    type='TimmBackbone',
    model_name='convnext_tiny.in12k_ft_in1k',
    stages=3,
    strides=(4, 8, 16),
    out_channels=widths,
    init_cfg=dict(type='TimmWeights'),
)
model = dict(
    backbone=backbone,
    neck=dict(in_channels=widths),
    bbox_head=dict(in_channels=widths[0], feat_channels=96),
)

train_dataloader = dict(batch_size=8, sampler=dict(samples=4000))
auto_scale_lr = dict(base_batch_size=8)
slower = {'backbone.network': dict(lr_mult=0.1)}
optim_wrapper = dict(optimizer=dict(lr=0.004), paramwise_cfg=dict(custom_keys=slower))
