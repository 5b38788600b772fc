"""Epochs of a fixed length, whose every sample can be drawn again exactly."""

from collections.abc import Callable, Iterator, Sized
from typing import Any, Self

import numpy as np
from mmdet.registry import DATA_SAMPLERS
from mmengine.dist import get_dist_info
from torch.utils.data import Sampler


class Draw(int):
    """A dataset index that carries the seed for its augmentation, and the share of the run done."""

    seed: tuple[int, int]
    progress = 0.0


class SeededByDraw:
    """Dataset mix-in: a sample depends on its draw, and not on the worker or a resume."""

    progress = 0.0

    def __getitem__(self, index: int) -> Any:
        if isinstance(index, Draw):
            np.random.seed(index.seed)  # mmdet's transforms use the global generator
            self.progress = index.progress
        return super().__getitem__(int(index))  # type: ignore[misc]

    def __deepcopy__(self, memo: dict[int, Any]) -> Self:
        """mmdet's mosaics copy each sample, and with it would copy this set and their own cache."""
        return self

    def prepare_data(self: Any, idx: int) -> Any:
        """`TargetMosaic` draws further samples from `dataset`, and follows its `progress`."""
        return self.pipeline(self.get_data_info(idx) | {'dataset': self})


@DATA_SAMPLERS.register_module()
class FixedLengthSampler(Sampler[int]):
    """Cuts an endless series of shuffled passes over the data into epochs of `samples`.

    The count is shared among the processes of a distributed run.
    """

    def __init__(self, dataset: Sized, samples: int, seed: int = 0) -> None:
        self.size, self.seed, self.epoch = len(dataset), seed, 0
        self.rank, self.world_size = get_dist_info()
        self.samples = -(-samples // self.world_size) * self.world_size
        self.progress_at: Callable[[float], float] = lambda epochs: 0.0  # the loop replaces it

    def __len__(self) -> int:
        return self.samples // self.world_size

    def set_epoch(self, epoch: int) -> None:
        self.epoch = epoch

    def __iter__(self) -> Iterator[int]:
        first = self.epoch * self.samples
        orders: dict[int, np.ndarray] = {}
        for number in range(first + self.rank, first + self.samples, self.world_size):
            sweep, place = divmod(number, self.size)
            if sweep not in orders:
                orders[sweep] = np.random.default_rng([self.seed, sweep]).permutation(self.size)
            draw = Draw(orders[sweep][place])
            draw.seed, draw.progress = (self.seed, number), self.progress_at(number / self.samples)
            yield draw
