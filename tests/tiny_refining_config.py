# The tiny sar_fast with a refinement pass that is as small.
_base_ = 'tiny_sar_fast_config.py'

backbone = dict(
    type='ResNet',
    depth=18,
    in_channels=1,
    stem_channels=8,
    base_channels=8,
    num_stages=2,
    norm_eval=False,
)
backbone.update(strides=(1, 2), dilations=(1, 1), out_indices=(0, 1))
refiner = dict(backbone=backbone, in_channels=(8, 16), feat_channels=16, side=32)
model = dict(type='RefiningDetector', bbox_head=dict(type='RefiningCentreHead', refiner=refiner))
