# A recipe adds its rates, batch size and warm-up.
_base_ = '../runtime.py'

epochs = 20
train_cfg = dict(type='BudgetedTrainLoop', max_epochs=epochs, val_interval=1)
optim_wrapper = dict(
    type='NativeAmpOptimWrapper',
    optimizer=dict(type='FusedAdamW', weight_decay=0.05),
    paramwise_cfg=dict(norm_decay_mult=0, bias_decay_mult=0),
)
