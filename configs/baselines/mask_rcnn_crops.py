# Mask R-CNN on small crops and few proposals, to compare necks on small targets. It needs --data.
_base_ = 'mask_rcnn_stock.py'

model = dict(
    train_cfg=dict(rpn_proposal=dict(max_per_img=300), rcnn=dict(sampler=dict(num=64))),
    test_cfg=dict(rpn=dict(max_per_img=300)),
)

crop = dict(type='TargetCrop', zoom=(0.61, 1.65), turn_prob=0)
train_pipeline = [_base_.load, _base_.labels, crop, _base_.pack]
train_dataloader = dict(sampler=dict(samples=64), dataset=dict(pipeline=train_pipeline))
test_pipeline = [_base_.load, dict(type='Resize', scale_factor=1.0, keep_ratio=True), _base_.pack]
test_dataloader = dict(dataset=dict(pipeline=test_pipeline))

optim_wrapper = dict(type='NativeAmpOptimWrapper')
default_hooks = dict(tuned_path=dict(type='TunedPathHook'))
