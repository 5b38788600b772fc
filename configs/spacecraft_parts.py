# The second stage of the shipped spacecraft-parts. docs/spacecraft-parts.md has the commands.
_base_ = 'rsd_fast.py'

# Renders of 768 px shrink to the input, and so are as sharp there as a photograph is.
magnification = _base_.size / 768
train_pipeline = [
    *_base_.train_pipeline[:3],
    dict(type='ColourShift', max_degrees=40, saturation=(0.2, 2), gamma=(0.7, 1.8)),
    dict(type='Retouch'),
    _base_.pack,
]
train_dataloader = dict(dataset=dict(pipeline=train_pipeline))
optim_wrapper = dict(optimizer=dict(lr=1e-3))
