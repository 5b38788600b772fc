_base_ = 'residual_ratios_saliency.py'

_base_.train_dataloader.dataset.pipeline.pop(2)  # SaliencyAugment
