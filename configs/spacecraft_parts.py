# The second stage of the shipped spacecraft-parts. docs/spacecraft-parts.md has the commands.
_base_ = 'rsd_fast.py'

# Renders of 768 px shrink to the input, and so are as sharp there as a photograph is.
magnification = _base_.size / 768
train_pipeline = [
    _base_.load,
    _base_.labels,
    dict(type='RandomView', size=_base_.size, crop=0.55, zoom=(0.5, 1.2), refinement_prob=0.7),
    dict(type='ColourShift', max_degrees=20, saturation=(0.2, 1.7), gamma=(0.7, 1.8)),
    dict(type='Retouch'),
    _base_.pack,
]
train_dataloader = dict(dataset=dict(pipeline=train_pipeline))
optim_wrapper = dict(optimizer=dict(type='FusedAdamW', lr=1e-3))
