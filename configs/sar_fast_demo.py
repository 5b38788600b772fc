# sar_fast for `make demo`. GO's targets are large, so at half size a step sees four times as many.
_base_ = 'sar_fast.py'

scale = 0.5
train_dataloader = _base_.train_dataloader
val_dataloader = _base_.val_dataloader
test_dataloader = _base_.test_dataloader
train_dataloader.dataset.pipeline[3].update(scale=scale)
val_dataloader.dataset.pipeline[2].scale_factor = scale
test_dataloader.dataset.pipeline[2].scale_factor = scale
