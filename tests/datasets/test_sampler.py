import torch
from mmengine import Config
from mmengine.runner import Runner

from mmorbit.datasets import FixedLengthSampler


def test_epochs_continue_whole_passes_over_the_data():
    sampler, drawn = FixedLengthSampler(range(7), samples=5), []
    for epoch in range(7):
        sampler.set_epoch(epoch)
        drawn += list(sampler)
    passes = [drawn[start : start + 7] for start in range(0, 35, 7)]
    assert all(sorted(one) == list(range(7)) for one in passes)
    assert passes[0] != passes[1]
    assert len({draw.seed for draw in drawn}) == 35


def test_batches_do_not_depend_on_the_workers(tiny_config):
    def batches(workers):
        config = {**Config.fromfile(tiny_config).train_dataloader, 'num_workers': workers}
        return [batch['inputs'] for batch in Runner.build_dataloader(config, seed=0)]

    torch.testing.assert_close(batches(0), batches(2))
