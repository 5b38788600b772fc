"""Checkpoints in torch's format from before zip files, in which mmdet publishes its models.

torch opens these only with its protection off. The file is five pickles and then each storage's
length and bytes. No name in it is imported: each is looked up here, or refused.
"""

import os
import pickle
from collections import OrderedDict
from pathlib import Path
from typing import IO, Any

import torch
from torch import Tensor

COUNT_BYTES = 8
STORAGE_TYPES = {
    'Float': torch.float32, 'Double': torch.float64, 'Half': torch.float16,
    'BFloat16': torch.bfloat16, 'Long': torch.int64, 'Int': torch.int32, 'Short': torch.int16,
    'Char': torch.int8, 'Byte': torch.uint8, 'Bool': torch.bool,
}  # fmt: skip


class _Unpickler(pickle.Unpickler):
    def __init__(self, file: IO[bytes], storages: dict[str, Tensor]) -> None:
        super().__init__(file)
        self.storages, self.bytes_left = storages, os.fstat(file.fileno()).st_size

    def find_class(self, module: str, name: str) -> Any:
        match module, name:
            case 'collections', 'OrderedDict':
                return OrderedDict
            case 'torch._utils', '_rebuild_tensor_v2':
                return lambda flat, offset, size, stride, *_: flat.as_strided(size, stride, offset)
            case 'torch._utils', '_rebuild_parameter':
                return lambda tensor, *_: tensor
            case 'torch', _ if name.removesuffix('Storage') in STORAGE_TYPES:
                return STORAGE_TYPES[name.removesuffix('Storage')]
        raise pickle.UnpicklingError(f'{module}.{name} is not allowed')

    def persistent_load(self, identity: Any) -> Tensor:
        _, dtype, key, _, count, view = identity
        if key not in self.storages:
            self.bytes_left -= count * dtype.itemsize
            if view or self.bytes_left < 0:
                raise pickle.UnpicklingError('a storage is not in the file')
            self.storages[key] = torch.empty(count, dtype=dtype)
        return self.storages[key]


def read_unzipped(path: Path) -> dict[str, Any]:
    storages: dict[str, Tensor] = {}
    with path.open('rb') as file:
        magic, _, _, content, keys = (_Unpickler(file, storages).load() for _ in range(5))
        if magic != torch.serialization.MAGIC_NUMBER or sorted(keys) != sorted(storages):
            raise pickle.UnpicklingError('it is no checkpoint')
        for key in keys:
            raw = storages[key].view(torch.uint8).numpy().data
            if len(file.read(COUNT_BYTES)) + file.readinto(raw) != COUNT_BYTES + len(raw):
                raise EOFError
    return content
