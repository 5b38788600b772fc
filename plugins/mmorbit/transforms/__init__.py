"""Registered pipeline steps."""

from mmorbit.transforms.imagery import LoadRaster, Radiometry
from mmorbit.transforms.rotate_shift_mirror import RotateShiftMirror
from mmorbit.transforms.saliency import SaliencyAugment

__all__ = ['LoadRaster', 'Radiometry', 'RotateShiftMirror', 'SaliencyAugment']
