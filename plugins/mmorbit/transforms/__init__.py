"""Registered pipeline steps."""

from mmorbit.transforms.rotate_shift_mirror import RotateShiftMirror
from mmorbit.transforms.saliency import SaliencyAugment

__all__ = ['RotateShiftMirror', 'SaliencyAugment']
