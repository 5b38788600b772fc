"""MSTAR's own file format: a text header, then big-endian float32 magnitude and phase."""

import hashlib
import re
from pathlib import Path

import numpy as np

from mmorbit.errors import MMOrbitError

SIGNATURE = b'[PhoenixHeaderVer'
HEADER_END = b'[EndofPhoenixHeader]'
HEADER_FIELD = re.compile(r'^(\w+)=[ \t]*(.*?)\s*$', re.MULTILINE)
LONGEST_HEADER = 16384


def is_phoenix_name(path: Path) -> bool:
    """Phoenix files end in a serial number, as in HB03787.015."""
    return len(path.suffix) == 4 and path.suffix[1:].isdigit()


def read_header(path: Path) -> dict[str, str]:
    with path.open('rb') as file:
        header, ended, _ = file.read(LONGEST_HEADER).partition(HEADER_END)
    if not ended or not header.lstrip().startswith(SIGNATURE):
        raise MMOrbitError(f'{path} has no Phoenix header. Replace or remove the file.')
    return dict(HEADER_FIELD.findall(header.decode('latin-1')))


def read_magnitude(path: Path) -> np.ndarray:
    header = read_header(path)
    try:
        start = int(header['PhoenixHeaderLength']) + int(header.get('native_header_length', 0))
        shape = (2, int(header['NumberOfRows']), int(header['NumberOfColumns']))
        payload = path.read_bytes()[start:]
        magnitude = np.frombuffer(payload, '>f4').reshape(shape)[0]
    except (KeyError, ValueError) as error:
        raise MMOrbitError(
            f'{path} is cut short or its header is damaged ({error}). Replace or remove the file.'
        ) from error
    checksum = header.get('Chip_MD5_CheckSum')
    if checksum and checksum != hashlib.md5(payload, usedforsecurity=False).hexdigest():
        raise MMOrbitError(f'{path} does not match its own checksum. Replace or remove the file.')
    return magnitude.astype(np.float32)
