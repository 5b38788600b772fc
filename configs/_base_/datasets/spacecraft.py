# The built-in renders. Set SPLIT_BY=spacecraft to keep each spacecraft on one side.
dataset = dict(type='SpacecraftDataset', split_by='{{$SPLIT_BY:image}}')

load = dict(type='LoadImageFromFile')
labels = dict(type='LoadAnnotations', with_mask=True)
resize = dict(type='Resize', scale=(512, 512), keep_ratio=True)
pack = dict(
    type='PackDetInputs',
    meta_keys=('img_id', 'img_path', 'ori_shape', 'img_shape', 'scale_factor', 'instances'),
)
train_pipeline = [load, labels, dict(type='RandomFlip', prob=0.5), resize, pack]
test_pipeline = [load, resize, pack]

train_dataloader = dict(
    batch_size=4,
    sampler=dict(type='FixedLengthSampler', samples=1000),
    dataset=dict(**dataset, split='train', pipeline=train_pipeline),
)
val_dataloader = dict(
    sampler=dict(type='DefaultSampler', shuffle=False),
    dataset=dict(**dataset, split='val', test_mode=True, pipeline=test_pipeline),
)
test_dataloader = dict(
    sampler=dict(type='DefaultSampler', shuffle=False),
    dataset=dict(**dataset, split='test', test_mode=True, pipeline=test_pipeline),
)
