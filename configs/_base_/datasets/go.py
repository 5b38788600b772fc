_base_ = 'chips_600.py'

train_pipeline = [
    _base_.load,
    dict(type='LoadAnnotations', with_mask=True, poly2mask=False),
    dict(type='SaliencyAugment', prob=0.25),
    dict(type='RotateShiftMirror', max_degrees=30, max_shift=0.15),
    _base_.resize,
    _base_.pack,
]
train_dataloader = dict(dataset=dict(type='GODataset', pipeline=train_pipeline))
val_dataloader = dict(dataset=dict(type='GODataset'))
test_dataloader = dict(dataset=dict(type='GODataset'))
