# sar_ships with a refinement pass, by three stages of an ImageNet ResNet-18.
_base_ = 'sar_ships.py'

backbone = dict(
    type='ResNet',
    depth=18,
    in_channels=1,
    num_stages=3,
    strides=(1, 2, 2),
    dilations=(1, 1, 1),
    out_indices=(1, 2),
    norm_eval=False,
    init_cfg=dict(type='ImageNet', source='timm/resnet18.tv_in1k'),
)
refiner = dict(backbone=backbone, in_channels=(128, 256))
model = dict(type='RefiningDetector', bbox_head=dict(type='RefiningCentreHead', refiner=refiner))

train_dataloader = _base_.train_dataloader
train_dataloader.update(batch_size=4, sampler=dict(samples=2400))
train_dataloader.dataset.pipeline[3].update(
    harbour_prob=0.25, aug_prob=(0.7, 0.15), context=(20, 112)
)
auto_scale_lr = dict(base_batch_size=4)
# The rest of the network is meant to come trained, by --from sar-ships.
faster = {'refiner.backbone': dict(lr_mult=1.2), 'refiner': dict(lr_mult=4)}
optim_wrapper = dict(optimizer=dict(lr=0.001), paramwise_cfg=dict(custom_keys=faster))
