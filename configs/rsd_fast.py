# For a CPU: ResNet-18, a narrow dense pyramid, and pixels that vote in place of proposals.
_base_ = ['_base_/datasets/spacecraft.py', '_base_/schedules/adamw_cosine.py']

width = 64

model = dict(
    type='CloseUpSegmentor',
    data_preprocessor=dict(
        type='DetDataPreprocessor',
        mean=[123.675, 116.28, 103.53],
        std=[58.395, 57.12, 57.375],
        bgr_to_rgb=True,
        pad_size_divisor=32,
        pad_value=-2,  # black, once normalized
    ),
    backbone=dict(
        type='ResNet',
        depth=18,
        frozen_stages=0,
        norm_eval=False,
        init_cfg=dict(type='ImageNet', source='timm/resnet18.tv_in1k'),
    ),
    neck=dict(
        type='DenseFPN',
        in_channels=[64, 128, 256, 512],
        out_channels=width,
        num_outs=4,
        norm_cfg=dict(type='BN'),
        dense_levels=(1, 2, 3),
    ),
    mask_head=dict(type='VotingMaskHead', num_classes=2, in_channels=width, detail_channels=16),
    test_cfg=dict(mask_thr=0.5, score_thr=0.02, max_per_img=300),
)

# Images are enlarged, with --data too, since most misses are small or thin parts.
magnification = 1.25
size = round(512 * magnification)
train_pipeline = [
    _base_.load,
    _base_.labels,
    dict(type='RandomView', size=size, crop=0.55, zoom=(0.7, 1.3), refinement_prob=0.7),
    dict(type='ColourShift'),
    _base_.pack,
]
train_dataloader = dict(
    batch_size=8, sampler=dict(samples=4000), dataset=dict(pipeline=train_pipeline)
)
test_pipeline = [_base_.load, dict(type='Resize', scale=(size, size), keep_ratio=True), _base_.pack]
val_dataloader = dict(dataset=dict(pipeline=test_pipeline))
test_dataloader = dict(dataset=dict(pipeline=test_pipeline))

optim_wrapper = dict(
    optimizer=dict(type='ConvMuon', lr=3e-3),
    paramwise_cfg=dict(custom_keys=dict(backbone=dict(lr_mult=0.25))),
)
auto_scale_lr = dict(enable=False, base_batch_size=8)
param_scheduler = [
    dict(type='LinearLR', start_factor=0.05, end=0.5, convert_to_iter_based=True),
    dict(type='CosineAnnealingLR', begin=0.5, end=_base_.epochs, convert_to_iter_based=True),
]

default_hooks = dict(checkpoint=dict(monitor='score/mask_AP'))
val_evaluator = dict(type='MaskF1Metric')
test_evaluator = dict(type='MaskF1Metric')
