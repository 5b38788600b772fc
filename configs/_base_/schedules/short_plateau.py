# The paper's rules for a pre-trained start, in a time that a CPU affords.
_base_ = 'plateau.py'

train_cfg = dict(max_epochs=11)
# The rate has hardly fallen by then, so a running average takes the noise out of the weights.
average = dict(ema_type='ExpMomentumEMA', momentum=0.015, gamma=30, update_buffers=True)
custom_hooks = [*_base_.custom_hooks, dict(type='EMAHook', **average)]
