"""Registered pipeline steps."""

from mmorbit.transforms.colour_shift import ColourShift
from mmorbit.transforms.imagery import LoadRaster, Radiometry
from mmorbit.transforms.outlined import FillGaps, PasteSubject
from mmorbit.transforms.random_view import RandomView
from mmorbit.transforms.retouch import Retouch
from mmorbit.transforms.rotate_shift_mirror import RotateShiftMirror
from mmorbit.transforms.saliency import SaliencyAugment
from mmorbit.transforms.target_crop import TargetCrop
from mmorbit.transforms.target_mosaic import TargetMosaic

__all__ = [
    'ColourShift',
    'FillGaps',
    'LoadRaster',
    'PasteSubject',
    'Radiometry',
    'RandomView',
    'Retouch',
    'RotateShiftMirror',
    'SaliencyAugment',
    'TargetCrop',
    'TargetMosaic',
]
