_base_ = 'vgg_saliency.py'

del _base_.train_dataloader.dataset.pipeline[2:4]  # SaliencyAugment and RotateShiftMirror
