# All of the paper's changes, at 192 px. The other ablations each take one more away.
_base_ = '../ssd_resnet_go_demo.py'

# The last weights are scored: a few validation images would only add noise.
train_cfg = dict(val_interval=_base_.epochs)
