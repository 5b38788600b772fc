# RSD cut down for a CPU: ResNet-18, narrow maps and heads, few proposals, and crops.
_base_ = 'rsd_spacecraft.py'

width, epochs = 64, 40

model = dict(
    backbone=dict(
        depth=18,
        frozen_stages=0,
        norm_eval=False,
        init_cfg=dict(source='timm/resnet18.tv_in1k'),
    ),
    neck=dict(
        in_channels=[64, 128, 256, 512],
        out_channels=width,
        norm_cfg=dict(type='BN'),
        dense_levels=(1, 2, 3, 4),
    ),
    rpn_head=dict(
        in_channels=width,
        feat_channels=width // 2,
        anchor_generator=dict(scales=[5], ratios=[0.4, 1.0, 2.5]),
        loss_bbox=dict(_delete_=True, type='L1Loss'),
    ),
    roi_head=dict(
        bbox_roi_extractor=dict(out_channels=width, roi_layer=dict(sampling_ratio=2)),
        bbox_head=dict(
            in_channels=width,
            fc_out_channels=384,
            reg_class_agnostic=True,
            loss_bbox=dict(_delete_=True, type='L1Loss'),
        ),
        mask_roi_extractor=dict(
            out_channels=width, finest_scale=112, roi_layer=dict(output_size=20, sampling_ratio=1)
        ),
        mask_head=dict(
            in_channels=width,
            conv_out_channels=width,
            class_agnostic=True,
            norm_cfg=dict(type='BN'),
        ),
    ),
    train_cfg=dict(
        rpn=dict(assigner=dict(pos_iou_thr=0.6), sampler=dict(num=128)),
        rpn_proposal=dict(nms_pre=100, max_per_img=100),
        rcnn=dict(sampler=dict(num=48, pos_fraction=0.25), mask_size=40),
    ),
    test_cfg=dict(rpn=dict(nms_pre=150, max_per_img=150)),
)

train_pipeline = [
    _base_.load,
    _base_.labels,
    dict(type='RandomView', size=512),
    dict(type='ColourShift'),
    _base_.pack,
]
train_dataloader = dict(
    batch_size=4, sampler=dict(samples=2000), dataset=dict(pipeline=train_pipeline)
)

train_cfg = dict(max_epochs=epochs)
optim_wrapper = dict(
    optimizer=dict(_delete_=True, type='AdamW', lr=1e-3, weight_decay=0.05, fused=True),
    paramwise_cfg=dict(
        norm_decay_mult=0, bias_decay_mult=0, custom_keys=dict(backbone=dict(lr_mult=0.3))
    ),
)
auto_scale_lr = dict(base_batch_size=4)
param_scheduler = [
    dict(type='LinearLR', start_factor=0.05, end=1, convert_to_iter_based=True),
    dict(type='CosineAnnealingLR', begin=1, end=epochs, convert_to_iter_based=True),
]
