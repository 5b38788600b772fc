_base_ = '../runtime.py'

# 40,000 steps at 0.001 and 17,000 at 0.0001, in epochs of 500.
train_cfg = dict(type='BudgetedTrainLoop', max_epochs=114, val_interval=1)
optim_wrapper = dict(
    type='NativeAmpOptimWrapper',
    optimizer=dict(type='SGD', lr=0.001, momentum=0.9, weight_decay=1e-4),
)
auto_scale_lr = dict(enable=False, base_batch_size=2)
param_scheduler = [dict(type='MultiStepLR', milestones=[80], gamma=0.1)]
