# For a CPU: three stages of ResNet-18, a narrow pyramid, and one map of target centres.
_base_ = '_base_/schedules/adamw_cosine.py'

width = 64

model = dict(
    type='SingleStageDetector',
    data_preprocessor=dict(
        type='DetDataPreprocessor', mean=[60] * 3, std=[40] * 3, pad_size_divisor=32, pad_value=-1.5
    ),
    backbone=dict(
        type='ResNet',
        depth=18,
        num_stages=3,
        strides=(1, 2, 2),
        dilations=(1, 1, 1),
        out_indices=(0, 1, 2),
        frozen_stages=0,
        norm_eval=False,
        init_cfg=dict(type='ImageNet', source='timm/resnet18.tv_in1k'),
    ),
    neck=dict(
        type='DenseFPN',
        in_channels=[64, 128, 256],
        out_channels=width,
        num_outs=4,
        add_extra_convs='on_input',
        norm_cfg=dict(type='BN'),
        dense_levels=(2, 3),
    ),
    bbox_head=dict(type='CentreHead', num_classes=3, in_channels=width),
)

load = [dict(type='LoadImageFromFile', color_type='unchanged')]
load += [dict(type='Radiometry', logarithmic=True)]
pack = dict(
    type='PackDetInputs',
    meta_keys=('img_id', 'img_path', 'ori_shape', 'img_shape', 'scale_factor', 'instances'),
)
train_pipeline = [
    *load,
    dict(type='LoadAnnotations', with_mask=True, poly2mask=False),
    dict(type='TargetCrop'),
    dict(type='ColourShift', gain=(0.8, 1.3), gamma=(0.85, 1.2)),
    pack,
]
# A factor, and not a size: a target looks the same in a chip and in a scene. --data fits it.
resize = dict(type='Resize', scale_factor=1.0, keep_ratio=True)
test_pipeline = [*load, resize, dict(type='LoadAnnotations'), pack]

train_dataloader = dict(
    batch_size=16,
    num_workers=2,
    persistent_workers=True,
    sampler=dict(type='FixedLengthSampler', samples=6400),
    dataset=dict(type='GODataset', split='train', pipeline=train_pipeline),
)
val_dataloader = dict(
    sampler=dict(type='DefaultSampler', shuffle=False),
    dataset=dict(type='GODataset', split='val', test_mode=True, pipeline=test_pipeline),
)
test_dataloader = dict(
    sampler=dict(type='DefaultSampler', shuffle=False),
    dataset=dict(type='GODataset', split='test', test_mode=True, pipeline=test_pipeline),
)

optim_wrapper = dict(
    optimizer=dict(lr=3e-3), paramwise_cfg=dict(custom_keys=dict(backbone=dict(lr_mult=0.3)))
)
auto_scale_lr = dict(enable=False, base_batch_size=16)
param_scheduler = [
    dict(type='LinearLR', start_factor=0.05, end=1, convert_to_iter_based=True),
    dict(type='CosineAnnealingLR', begin=1, end=_base_.epochs, convert_to_iter_based=True),
]
