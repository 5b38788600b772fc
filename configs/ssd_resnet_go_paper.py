# The paper's own schedule, with every layer trained.
_base_ = [
    '_base_/models/ssd_resnet.py',
    '_base_/datasets/go.py',
    '_base_/schedules/plateau.py',
]
