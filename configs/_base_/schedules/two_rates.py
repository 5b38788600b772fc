_base_ = '../runtime.py'

# The RSD paper's optimizer and two rates, over 10,000 samples in place of its 114,000.
train_cfg = dict(type='BudgetedTrainLoop', max_epochs=10, val_interval=1)
optim_wrapper = dict(
    type='NativeAmpOptimWrapper',
    optimizer=dict(type='SGD', lr=0.01, momentum=0.9, weight_decay=1e-4),
)
auto_scale_lr = dict(enable=False, base_batch_size=4)
param_scheduler = [
    dict(type='LinearLR', start_factor=0.01, end=1, convert_to_iter_based=True),
    dict(type='MultiStepLR', milestones=[7], gamma=0.1),
]
