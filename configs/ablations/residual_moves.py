_base_ = 'residual_saliency.py'

_base_.train_dataloader.dataset.pipeline.pop(2)  # SaliencyAugment
