"""Registered datasets, and the sampler that feeds training."""

from mmorbit.datasets.folder import FolderDataset
from mmorbit.datasets.prepared import GODataset, MSTARDataset, SpacecraftDataset
from mmorbit.datasets.sampler import FixedLengthSampler

__all__ = ['FixedLengthSampler', 'FolderDataset', 'GODataset', 'MSTARDataset', 'SpacecraftDataset']
