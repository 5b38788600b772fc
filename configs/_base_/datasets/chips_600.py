# Small images stretched to 600 x 600. A dataset's file adds its type and training pipeline.
load = dict(type='LoadImageFromFile')
labels = dict(type='LoadAnnotations')
resize = dict(type='Resize', scale=(600, 600), keep_ratio=False)
pack = dict(
    type='PackDetInputs',
    meta_keys=('img_id', 'img_path', 'ori_shape', 'img_shape', 'scale_factor', 'instances'),
)

train_dataloader = dict(
    batch_size=10,
    sampler=dict(type='FixedLengthSampler', samples=500),
    dataset=dict(split='train'),
)
val_dataloader = dict(
    batch_size=4,
    sampler=dict(type='DefaultSampler', shuffle=False),
    # The loss needs its labels resized with the image.
    dataset=dict(split='val', test_mode=True, pipeline=[load, labels, resize, pack]),
)
test_dataloader = dict(
    batch_size=4,
    sampler=dict(type='DefaultSampler', shuffle=False),
    dataset=dict(split='test', test_mode=True, pipeline=[load, resize, labels, pack]),
)
