# For photographs: DINOv2 under a voting head. docs/spacecraft-parts.md has the commands.
_base_ = 'rsd_fast.py'

width, stride = 48, 24
model = dict(
    data_preprocessor=dict(pad_size_divisor=stride),
    backbone=dict(
        _delete_=True,
        type='FineViT',
        stride=stride,
        out_channels=width,
        init_cfg=dict(type='TimmWeights'),
    ),
    neck=None,
    mask_head=dict(num_classes=3, in_channels=width),
    test_cfg=dict(seamless=True, zoom_in=True),
)

# To add NASA's models: --cfg-options SpacecraftDataset.models=FOLDER
renders = dict(paper=False, spacecraft=320, views=2, model_views=12)
magnification = 1
train_pipeline = [
    _base_.load,
    _base_.labels,
    dict(type='RandomView', size=512, crop=0.55, zoom=(0.45, 1.05), min_area=25, stray_prob=0.05),
    dict(type='PasteSubject'),
    dict(type='FillGaps'),
    dict(type='ColourShift', saturation=(0, 1.9), gain=(0.7, 1.4), gamma=(0.7, 1.7)),
    dict(type='Retouch'),
    _base_.pack,
]
train_dataloader = dict(
    batch_size=4, sampler=dict(samples=2000), dataset=dict(**renders, pipeline=train_pipeline)
)
# The longer side and the shorter, so that any shape of picture makes about as many tokens.
test_pipeline = [_base_.load, dict(type='Resize', scale=(600, 384), keep_ratio=True), _base_.pack]
val_dataloader = dict(dataset=dict(**renders, indices=48, pipeline=test_pipeline))
test_dataloader = dict(dataset=dict(**renders, pipeline=test_pipeline))

train_cfg = dict(val_interval=1000)  # only at the end: renders cannot tell what suits photographs
optim_wrapper = dict(paramwise_cfg=dict(custom_keys=dict(backbone=dict(lr_mult=1))))
auto_scale_lr = dict(base_batch_size=4)
