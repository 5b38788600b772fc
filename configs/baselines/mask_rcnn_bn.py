# RSD's dense blocks bring batch norm into the neck. This has the norm without the blocks.
_base_ = 'mask_rcnn_spacecraft.py'

model = dict(neck=dict(norm_cfg=dict(type='BN')))
