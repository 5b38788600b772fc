# mask_rcnn_spacecraft at a size where a CPU can compare necks: ResNet-18, 64 channels and crops.
_base_ = 'mask_rcnn_spacecraft.py'

width, size = 64, 320

model = dict(
    backbone=dict(depth=18, init_cfg=dict(source='timm/resnet18.tv_in1k')),
    neck=dict(in_channels=[64, 128, 256, 512], out_channels=width),
    rpn_head=dict(in_channels=width, feat_channels=width, anchor_generator=dict(scales=[4])),
    roi_head=dict(
        bbox_roi_extractor=dict(out_channels=width),
        bbox_head=dict(in_channels=width, fc_out_channels=4 * width),
        mask_roi_extractor=dict(out_channels=width),
        mask_head=dict(in_channels=width, conv_out_channels=width),
    ),
    train_cfg=dict(
        rpn_proposal=dict(nms_pre=200, max_per_img=200), rcnn=dict(sampler=dict(num=32))
    ),
    test_cfg=dict(rpn=dict(nms_pre=300, max_per_img=300)),
)

view = dict(type='RandomView', size=size, crop=0.6, zoom=(0.7, 1.3))
train_dataloader = dict(dataset=dict(pipeline=[_base_.load, _base_.labels, view, _base_.pack]))
_base_.val_dataloader.dataset.pipeline[1].scale = (size, size)
_base_.test_dataloader.dataset.pipeline[1].scale = (size, size)
train_cfg = dict(val_interval=2)
