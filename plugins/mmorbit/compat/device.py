"""Choosing a device, which mmengine does once, as it is imported."""

from collections.abc import Iterator
from contextlib import contextmanager, nullcontext

import torch
from mmengine.device import utils

from mmorbit.errors import MMOrbitError


def chosen_device(name: str | None) -> torch.device:
    """By default mmengine's, but for Apple's GPU: it has no float64, which mmdet uses."""
    try:
        device = torch.device(name or ('cpu' if utils.DEVICE == 'mps' else utils.DEVICE))
        torch.empty(0, device=device)
    except (RuntimeError, AssertionError) as error:
        cause = str(error).partition('\n')[0]
        raise MMOrbitError(
            f'--device {name} cannot be used ({cause}). Give cpu or cuda.'
        ) from error
    return device


@contextmanager
def using_device(name: str | None) -> Iterator[None]:
    before, utils.DEVICE = utils.DEVICE, (device := chosen_device(name)).type
    try:
        with torch.cuda.device(device) if device.index and device.type == 'cuda' else nullcontext():
            yield
    finally:
        utils.DEVICE = before
