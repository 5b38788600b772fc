"""Windows of a large image that is stored in rows, each of which has to be decoded whole."""

import tempfile
from collections.abc import Callable
from threading import Lock

import numpy as np

from mmorbit.errors import MMOrbitError
from mmorbit.structures import Window

ROWS = 64  # decoded at a time


class DecodedStrips:
    """Decodes each strip once, when it is first needed, into a temporary file.

    `decode(bands, window)` gives (band, height, width), for a list of positions among the bands.
    """

    def __init__(
        self,
        decode: Callable[[list[int], Window], np.ndarray],
        shape: tuple[int, int, int],
        strip_rows: int,
        bands_apart: bool,
    ) -> None:
        self.decode, self.shape, self.lock = decode, shape, Lock()
        self.rows = strip_rows * -(-ROWS // strip_rows)
        bands = list(range(shape[0]))
        # One strip may be a whole band, and GDAL would drop it to decode the next band's.
        self.passes = [[band] for band in bands] if bands_apart else [bands]
        self.done: set[int] = set()
        self.file = tempfile.TemporaryFile()  # noqa: SIM115

    def read(self, window: Window) -> np.ndarray:
        x1, y1, x2, y2 = window
        with self.lock:
            for part in range(y1 // self.rows, -(-y2 // self.rows)):
                if part not in self.done:
                    self._store(part * self.rows, min((part + 1) * self.rows, self.shape[1]))
                    self.done.add(part)
            # Mapped for this read alone, or the whole image would come to count as our memory.
            size = (y2 - y1, self.shape[2])
            mapped = [
                np.memmap(self.file, self.kind, 'r', self._offset(band, y1), size)
                for band in range(self.shape[0])
            ]
        return np.array([rows[:, x1:x2] for rows in mapped])

    def close(self) -> None:
        self.file.close()

    def _store(self, top: int, bottom: int) -> None:
        for bands in self.passes:
            for y in range(top, bottom, ROWS):
                layers = self.decode(bands, (0, y, self.shape[2], min(y + ROWS, bottom)))
                self.kind = layers.dtype
                for band, layer in zip(bands, layers, strict=True):
                    self._write(self._offset(band, y), layer)

    def _write(self, offset: int, layer: np.ndarray) -> None:
        try:
            self.file.seek(offset)
            self.file.write(np.ascontiguousarray(layer).data)
            self.file.flush()
        except OSError as error:
            raise MMOrbitError(
                f'Cannot decode a striped image into {tempfile.gettempdir()} ({error}). '
                'Set TMPDIR to a folder with room, or save the image as a tiled TIFF.'
            ) from error

    def _offset(self, band: int, row: int) -> int:
        return (band * self.shape[1] + row) * self.shape[2] * self.kind.itemsize
