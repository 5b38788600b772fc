"""The documented address of `read_description`."""

from mmorbit.model_file.portable import read_description

__all__ = ['read_description']
