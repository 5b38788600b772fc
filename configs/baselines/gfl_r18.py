# A small detector of mmdet's own parts, for tools/benchmarks/race.py, which supplies the data.
_base_ = '../_base_/schedules/adamw_cosine.py'

model = dict(
    type='GFL',
    data_preprocessor=dict(
        type='DetDataPreprocessor', mean=[50] * 3, std=[55] * 3, pad_size_divisor=32
    ),
    backbone=dict(
        type='ResNet',
        depth=18,
        num_stages=3,
        strides=(1, 2, 2),
        dilations=(1, 1, 1),
        out_indices=(1, 2),
        frozen_stages=0,
        norm_eval=False,
        init_cfg=dict(type='ImageNet', source='timm/resnet18.tv_in1k'),
    ),
    neck=dict(
        type='FPN', in_channels=[128, 256], out_channels=64, num_outs=4, add_extra_convs='on_output'
    ),
    bbox_head=dict(
        type='GFLHead',
        num_classes=1,
        in_channels=64,
        feat_channels=64,
        stacked_convs=2,
        anchor_generator=dict(
            type='AnchorGenerator', ratios=[1.0], scales=[4], strides=[8, 16, 32, 64]
        ),
        loss_cls=dict(type='QualityFocalLoss'),
        loss_bbox=dict(type='GIoULoss', loss_weight=2.0),
    ),
    train_cfg=dict(assigner=dict(type='ATSSAssigner', topk=9), allowed_border=-1, pos_weight=-1),
    test_cfg=dict(
        nms_pre=1000, score_thr=0.02, nms=dict(type='nms', iou_threshold=0.6), max_per_img=100
    ),
)

load = [dict(type='LoadImageFromFile'), dict(type='LoadAnnotations')]
train_pipeline = [
    *load,
    dict(
        type='RandomChoice',
        transforms=[dict(type='Resize', scale_factor=zoom) for zoom in (0.8, 0.9, 1.0, 1.1, 1.25)],
    ),
    dict(type='RandomCrop', crop_size=(384, 320)),
    dict(type='RandomFlip', prob=0.75, direction=['horizontal', 'vertical', 'diagonal']),
    dict(type='PackDetInputs'),
]
pack = dict(
    type='PackDetInputs',
    meta_keys=('img_id', 'img_path', 'ori_shape', 'img_shape', 'scale_factor', 'instances'),
)
test_pipeline = [load[0], dict(type='Resize', scale_factor=1.0), load[1], pack]
dataset = dict(type='CocoDataset', data_prefix=dict(img=''), pipeline=test_pipeline)

train_dataloader = dict(
    batch_size=8,
    sampler=dict(type='FixedLengthSampler', samples=800),
    dataset=dict(dataset, ann_file='train.json', pipeline=train_pipeline),
)
in_order = dict(type='DefaultSampler', shuffle=False)
val_dataloader = dict(sampler=in_order, dataset=dict(dataset, ann_file='val.json', test_mode=True))
test_dataloader = dict(
    sampler=in_order, dataset=dict(dataset, ann_file='test.json', test_mode=True)
)

# mmdet has no mixed precision on a CPU.
optim_wrapper = dict(type='OptimWrapper', optimizer=dict(lr=1e-3))
param_scheduler = [
    dict(type='LinearLR', start_factor=0.05, end=1, convert_to_iter_based=True),
    dict(type='CosineAnnealingLR', begin=1, end=_base_.epochs, convert_to_iter_based=True),
]
_base_.default_hooks.pop('tuned_path')
