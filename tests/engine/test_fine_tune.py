from types import SimpleNamespace

import pytest
import torch

from mmorbit.engine import RunCheckpointHook
from mmorbit.engine.fine_tune import BY_CLASS, copy_shared_classes
from mmorbit.models import VotingMaskHead


def test_a_voting_head_keeps_its_classes_in_any_order():
    old, new = VotingMaskHead(2, 8).eval(), VotingMaskHead(3, 8).eval()
    for name, weight in new.state_dict().items():
        if layer := BY_CLASS.fullmatch(f'mask_head.{name}'):
            copy_shared_classes(old.state_dict()[name], 'ab', weight, 'bca', layer)
        else:
            weight.copy_(old.state_dict()[name])
    maps = [torch.randn(1, 8, side, side) for side in (8, 4)]
    torch.testing.assert_close(new(maps)[0][:, [2, 0, 3]], old(maps)[0])


@pytest.mark.parametrize(('targets', 'saves'), [(1, 1), (25, 2)])
def test_a_gain_on_few_targets_does_not_displace_the_start(targets, saves):
    hook, saved = RunCheckpointHook('score/AP', 'greater'), []
    hook.saved_at, hook._save_best = 0, lambda *arguments: saved.append(arguments)
    for step, score in enumerate((70, 80)):
        runner = SimpleNamespace(iter=step, call_hook=lambda *arguments, **more: None)
        hook.after_val_epoch(runner, {'score/AP': score, 'score/targets': targets})
    assert len(saved) == saves
