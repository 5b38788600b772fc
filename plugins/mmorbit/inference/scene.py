"""An image that is open for prediction."""

from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from pathlib import Path
from threading import Lock

import numpy as np

from mmorbit.errors import MMOrbitError
from mmorbit.io.gdal import DRIVERS
from mmorbit.io.georeference import Georeference, open_georeference
from mmorbit.io.radiometry import Rule, amended, is_floating, network_input, plan_reading
from mmorbit.io.raster import IMAGE_SUFFIXES, Picture, Raster, open_raster
from mmorbit.model_file.portable import ModelDescription
from mmorbit.structures import Window

GDAL_CACHE_BYTES = 200_000_000  # its default is a share of all memory, which a scene would fill


class Scene:
    """Gives any window as the network is to see it; the gain is the same for all."""

    def __init__(
        self,
        name: str,
        raster: Raster,
        georeference: Georeference | None,
        model: ModelDescription,
        units: str | None,
        band: str | None,
    ) -> None:
        self.name, self.raster, self.georeference = name, raster, georeference
        self.width, self.height = raster.width, raster.height
        self.crowded = False  # whether a window had as many detections as the model can give
        self.extent: Window = (0, 0, self.width, self.height)
        self.reading_lock, sample = Lock(), raster.sample()
        if not model.rule and model.window and sample.dtype != np.uint8:
            raise MMOrbitError(
                f'{name} holds {sample.dtype}, but the model knows only 8-bit pictures as they '
                'were shown to it. Use a model that was trained with --data.'
            )
        floating = is_floating(sample, raster.bands)
        rule = amended(model.rule or Rule(optical=True), units, band, floating)
        self.reading = plan_reading(sample, raster.bands, rule, name)

    def read(self, window: Window) -> np.ndarray:
        with self.reading_lock:  # GDAL's handles cannot be shared
            stored = self.raster.read(window)
        return np.ascontiguousarray(network_input(stored, self.raster.bands, self.reading))

    def around(self, box: np.ndarray, margin: float) -> Window:
        """The whole pixels within `margin` of `box`."""
        wide = np.r_[np.floor(box[:2] - margin), np.ceil(box[2:] + margin)]
        x1, y1, x2, y2 = wide.clip(0, self.extent[2:] * 2).astype(int).tolist()
        return x1, y1, x2, y2


@contextmanager
def open_imagery(
    source: str | Path | np.ndarray, upright: bool = True
) -> Iterator[tuple[Raster, Georeference | None]]:
    if isinstance(source, np.ndarray):
        if source.ndim not in (2, 3) or not source.size or np.atleast_3d(source).shape[2] > 4:
            raise MMOrbitError(
                f'The array has the shape {source.shape}. Give (height, width), or (height, width, '
                'bands) with up to 4 bands.'
            )
        yield Picture(np.atleast_3d(source)), None
        return
    if Path(source).suffix.lower() not in IMAGE_SUFFIXES:  # GDAL would try services' files too
        raise MMOrbitError(f'{source} is no image. Give one of: {" ".join(sorted(IMAGE_SUFFIXES))}')
    with (
        _limited_cache() if Path(source).suffix.lower() in DRIVERS else nullcontext(),
        open_raster(Path(source), upright) as raster,
        open_georeference(Path(source)) as georeference,
    ):
        yield raster, georeference


def _limited_cache() -> AbstractContextManager:
    import rasterio  # slow to load, and a JPEG does without

    return rasterio.Env(GDAL_CACHEMAX=GDAL_CACHE_BYTES)
