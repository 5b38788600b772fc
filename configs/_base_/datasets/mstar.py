_base_ = 'chips_600.py'

# --data sets this. With mmdet's own scripts, set the environment variable.
dataset = dict(type='MSTARDataset', data_root='{{$MSTAR_ROOT:data/mstar}}')

train_pipeline = [
    _base_.load,
    _base_.labels,
    dict(type='SaliencyAugment', prob=0.5),
    # Moves the vehicle off centre; validation and test chips come with such a window cut.
    dict(type='RandomCrop', crop_type='relative', crop_size=(0.8, 0.8)),
    _base_.resize,
    _base_.pack,
]
train_dataloader = dict(dataset=dict(**dataset, pipeline=train_pipeline))
val_dataloader = dict(dataset=dataset)
test_dataloader = dict(dataset=dataset)
