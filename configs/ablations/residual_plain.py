_base_ = 'residual_moves.py'

_base_.train_dataloader.dataset.pipeline.pop(2)  # RotateShiftMirror
