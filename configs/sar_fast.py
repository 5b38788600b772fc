# For a CPU: a narrow ResNet and pyramid, one map of target centres, and densely packed images.
_base_ = '_base_/schedules/adamw_cosine.py'

widths = (32, 64, 128, 192)

model = dict(
    type='SingleStageDetector',
    data_preprocessor=dict(
        type='DetDataPreprocessor', mean=[60], std=[40], pad_size_divisor=32, pad_value=-1.5
    ),
    backbone=dict(type='PatchResNet', widths=widths, blocks=(1, 2, 2, 2)),
    neck=dict(type='TaperedFPN', in_channels=widths),
    bbox_head=dict(type='CentreHead', num_classes=3, in_channels=widths[0]),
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
    dict(type='TargetMosaic', channels=3),
    pack,
]
# A factor, and not a size: a target looks the same in a chip and in a scene. --data fits it.
resize = dict(type='Resize', scale_factor=1.0, keep_ratio=True)
test_pipeline = [*load, resize, dict(type='LoadAnnotations'), pack]

train_dataloader = dict(
    batch_size=3,
    sampler=dict(type='FixedLengthSampler', samples=1200),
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

optim_wrapper = dict(optimizer=dict(type='ConvMuon', lr=0.01))
default_hooks = dict(two_cores=dict(type='TwoCoreHook'))
ample_targets = 1000  # with fewer, --data raises the weight decay in proportion
transfer_rate = 4  # for --from a model of other classes: trained weights are larger, and move less
auto_scale_lr = dict(enable=False, base_batch_size=3)
param_scheduler = [
    dict(type='LinearLR', start_factor=0.05, end=1, convert_to_iter_based=True),
    dict(
        type='LinearLR',
        start_factor=1,
        end_factor=0.005,
        begin=1,
        end=_base_.epochs,
        convert_to_iter_based=True,
    ),
]
