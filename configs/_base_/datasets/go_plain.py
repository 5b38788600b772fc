# The GO set as the paper's baselines see it, with no augmentation. --data MSTAR swaps in its chips.
_base_ = 'chips_600.py'

train_pipeline = [_base_.load, _base_.labels, _base_.resize, _base_.pack]
train_dataloader = dict(dataset=dict(type='GODataset', pipeline=train_pipeline))
val_dataloader = dict(dataset=dict(type='GODataset'))
test_dataloader = dict(dataset=dict(type='GODataset'))
