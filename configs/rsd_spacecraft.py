_base_ = 'baselines/mask_rcnn_spacecraft.py'

model = dict(neck=dict(type='DenseFPN'))
