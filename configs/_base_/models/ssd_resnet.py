model = dict(
    type='SingleStageDetector',
    data_preprocessor=dict(
        type='DetDataPreprocessor',
        mean=[123.675, 116.28, 103.53],
        std=[58.395, 57.12, 57.375],
        bgr_to_rgb=True,
    ),
    # Not timm's newer a1 weights: they are 14 times as large, so Adam at 4e-4 hardly moves them.
    backbone=dict(type='SSDResNet', init_cfg=dict(type='ImageNet', source='timm/resnet50.tv_in1k')),
    # Maps of 38, 19, 10, 5, 3 and 1 cells.
    neck=dict(
        type='SSDNeck',
        in_channels=(512,),
        out_channels=(512, 512, 512, 256, 256, 256),
        level_strides=(2, 2, 2, 1, 1),
        level_paddings=(1, 1, 1, 0, 0),
        l2_norm_scale=20,
        norm_cfg=dict(type='BN'),
    ),
    bbox_head=dict(
        type='BackgroundSSDHead',
        num_classes=3,
        in_channels=(512, 512, 512, 256, 256, 256),
        anchor_generator=dict(
            type='AspectRatioAnchorGenerator',
            input_size=600,
            scale_range=(0.2, 0.9),
            ratios=(1, 2, 6, 1 / 2, 1 / 6),
        ),
        bbox_coder=dict(type='DeltaXYWHBBoxCoder', target_stds=(0.1, 0.1, 0.2, 0.2)),
    ),
    train_cfg=dict(
        assigner=dict(
            type='MaxIoUAssigner',
            pos_iou_thr=0.5,
            neg_iou_thr=0.5,
            min_pos_iou=0.0,
            gt_max_assign_all=False,
        ),
        smoothl1_beta=1.0,
        allowed_border=-1,
        pos_weight=-1,
        neg_pos_ratio=3,
    ),
    test_cfg=dict(
        nms_pre=1000,
        nms=dict(type='nms', iou_threshold=0.45),
        min_bbox_size=0,
        score_thr=0.02,
        max_per_img=200,
    ),
)
