_base_ = [
    '_base_/models/ssd_resnet.py',
    '_base_/datasets/mstar.py',
    '_base_/schedules/short_plateau.py',
]

model = dict(backbone=dict(frozen_stages=2))
