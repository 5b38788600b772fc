# mmdet's YOLOv3 from random weights, with the SAR paper's data and schedule. mmdet has this model
# only within a whole COCO recipe, which cannot be a base beside ours.
_base_ = ['../_base_/datasets/go_plain.py', '../_base_/schedules/plateau.py']

summed = dict(type='CrossEntropyLoss', use_sigmoid=True, reduction='sum')
anchors = [
    [(116, 90), (156, 198), (373, 326)],
    [(30, 61), (62, 45), (59, 119)],
    [(10, 13), (16, 30), (33, 23)],
]
model = dict(
    type='YOLOV3',
    data_preprocessor=dict(type='DetDataPreprocessor', mean=[0] * 3, std=[255] * 3),
    backbone=dict(type='Darknet', norm_eval=False),
    neck=dict(
        type='YOLOV3Neck', num_scales=3, in_channels=[1024, 512, 256], out_channels=[512, 256, 128]
    ),
    bbox_head=dict(
        type='YOLOV3Head',
        num_classes=3,
        in_channels=[512, 256, 128],
        anchor_generator=dict(type='YOLOAnchorGenerator', base_sizes=anchors, strides=[32, 16, 8]),
        loss_cls=summed,
        loss_conf=summed,
        loss_xy=dict(summed, loss_weight=2.0),
        loss_wh=dict(type='MSELoss', loss_weight=2.0, reduction='sum'),
    ),
    train_cfg=dict(assigner=dict(type='GridAssigner', pos_iou_thr=0.5, neg_iou_thr=0.5)),
    test_cfg=dict(
        nms_pre=1000, score_thr=0.05, nms=dict(type='nms', iou_threshold=0.45), max_per_img=100
    ),
)

size = (416, 416)
_base_.train_dataloader.dataset.pipeline[-2].scale = size
_base_.val_dataloader.dataset.pipeline[-2].scale = size
_base_.test_dataloader.dataset.pipeline[1].scale = size
