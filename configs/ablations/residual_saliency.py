_base_ = 'residual_ratios_saliency.py'

model = dict(bbox_head=dict(anchor_generator=dict(ratios=(1, 2, 3, 1 / 2, 1 / 3))))  # SSD's own
