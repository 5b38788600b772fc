"""The validation loss, which mmdet's detectors do not report."""

from typing import Any

import torch
from mmdet.registry import HOOKS
from mmengine.dist import all_gather_object
from mmengine.hooks import Hook
from mmengine.runner import Runner, autocast

from mmorbit.engine.access import bare_model


@HOOKS.register_module()
class ValLossHook(Hook):
    """Adds `val_loss` to the validation metrics, reusing the features that prediction computed.

    The validation pipeline must load its annotations before it resizes.
    """

    priority = 'HIGHEST'  # ahead of every hook that reads the metrics

    def before_val_epoch(self, runner: Runner) -> None:
        self.total, self.images = 0.0, 0

    def before_val_iter(self, runner: Runner, batch_idx: int, data_batch: Any = None) -> None:
        model = bare_model(runner)
        extract = model.extract_feat
        features: list[Any] = []

        def extract_once(inputs: torch.Tensor) -> Any:
            if not features:
                features.append(extract(inputs))
            return features[0]

        model.extract_feat = extract_once

    @torch.no_grad()
    def after_val_iter(
        self, runner: Runner, batch_idx: int, data_batch: Any = None, outputs: Any = None
    ) -> None:
        model = bare_model(runner)
        with autocast(enabled=runner.val_loop.fp16):
            loss, _ = model.parse_losses(model(**model.data_preprocessor(data_batch), mode='loss'))
        del model.extract_feat
        self.total += loss.item() * len(outputs)
        self.images += len(outputs)

    def after_val_epoch(self, runner: Runner, metrics: Any = None) -> None:
        totals, images = zip(*all_gather_object((self.total, self.images)), strict=True)
        metrics['val_loss'] = sum(totals) / sum(images)
