"""Learning from a larger model's maps as well as from the labels."""

from pathlib import Path
from typing import Any

import torch
from mmdet.models.losses.gfocal_loss import quality_focal_loss_tensor_target
from mmdet.registry import HOOKS, MODELS
from mmengine.config import ConfigDict
from mmengine.hooks import Hook
from mmengine.runner import Runner
from torch import Tensor

from mmorbit.engine.access import bare_model
from mmorbit.engine.trained import open_trained
from mmorbit.engine.tuned_path import tune
from mmorbit.errors import MMOrbitError
from mmorbit.models import CentreHead

MIN_TRUST = 0.1  # the teacher's boxes count at the cells that it scores higher


@HOOKS.register_module()
class DistillingHook(Hook):
    """Adds the loss of a `CentreHead` against the centres and boxes of a `teacher`'s.

    The teacher is a model file, a run folder or a shipped model, with the same kind of head. It
    sees the student's own inputs, so both need one preprocessing. With none, this does nothing.
    """

    def __init__(self, teacher: str | None = None, weight: float = 1) -> None:
        self.source, self.weight = teacher, weight

    def before_train(self, runner: Runner) -> None:
        if not self.source:
            return
        student, trained = bare_model(runner), open_trained(Path(self.source))
        head, network = student.bbox_head, trained.description and trained.description.network
        if not (
            isinstance(head, CentreHead)
            and network
            and network.get('bbox_head', {}).get('type') == type(head).__name__
        ):
            raise MMOrbitError(f"{self.source} has not the same centre head as this recipe's.")
        teacher = MODELS.build(ConfigDict(network)).to(student.data_preprocessor.device).eval()
        teacher.load_state_dict(trained.weights)
        tune(teacher)

        def loss(inputs: Tensor, samples: Any) -> dict[str, Tensor]:
            with torch.no_grad():
                taught = teacher(inputs)
            own: list[Tensor] = []
            with head.register_forward_hook(lambda _, __, maps: own.extend(maps)):
                losses = type(student).loss(student, inputs, samples)
            count = max(sum(len(one.gt_instances) for one in samples), len(samples))
            return losses | {'loss_teacher': self.weight * _unlikeness(head, own, taught) / count}

        vars(student)['loss'] = loss


def _unlikeness(head: CentreHead, own: list[Tensor], taught: list[Tensor]) -> Tensor:
    scores = taught[0].sigmoid()
    centres = quality_focal_loss_tensor_target(
        own[0].reshape(-1, 1), scores.reshape(-1, 1), reduction='sum'
    )
    cells = torch.where(scores[:, 0] > MIN_TRUST)
    drawn, wanted = (maps[2].movedim(1, -1)[cells] for maps in (own, taught))
    _, boxes = head.fit(drawn, wanted, scores[:, 0][cells].square(), 2)
    return sum(boxes.values(), centres)
