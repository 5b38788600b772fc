# sar_fast for `make demo`. GO's targets are large, so at half size a step sees more and costs less.
_base_ = 'sar_fast.py'

scale = 0.5
train_dataloader = _base_.train_dataloader
val_dataloader = _base_.val_dataloader
test_dataloader = _base_.test_dataloader
train_dataloader.dataset.pipeline[3].update(
    scale=scale, side=320, context=(8, 48), hard_negative_prob=0.1, aug_prob=(0.4, 0.05)
)
val_dataloader.dataset.pipeline[2].scale_factor = scale
test_dataloader.dataset.pipeline[2].scale_factor = scale

# The last weights are scored: 13 validation images cannot tell them from earlier ones.
train_cfg = dict(val_interval=_base_.epochs)
