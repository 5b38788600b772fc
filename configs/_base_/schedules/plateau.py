_base_ = '../runtime.py'

default_hooks = dict(
    val_loss=dict(type='ValLossHook'), checkpoint=dict(monitor='val_loss', rule='less')
)
train_cfg = dict(type='BudgetedTrainLoop', max_epochs=1000, val_interval=1)
optim_wrapper = dict(type='NativeAmpOptimWrapper', optimizer=dict(type='Adam', lr=4e-4))
auto_scale_lr = dict(enable=False, base_batch_size=10)

# Halve the rate at the 5th validation with no gain (this scheduler acts past its patience),
# and stop at the 10th. Without `end`, a checkpoint would keep its first run's max_epochs as that.
param_scheduler = [
    dict(
        type='ReduceOnPlateauLR', monitor='val_loss', factor=0.5, patience=4, threshold=0, end=10**6
    ),
]
custom_hooks = [
    dict(type='ResumableEarlyStoppingHook', monitor='val_loss', rule='less', patience=10),
]
