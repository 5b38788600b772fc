from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import rasterio.shutil
import tifffile

from mmorbit.errors import MMOrbitError
from mmorbit.io.readers import open_product, raster

VALUES = np.random.default_rng(0).random((2, 300, 400), np.float32)


@pytest.fixture(autouse=True)
def every_image_is_large(monkeypatch):
    monkeypatch.setattr(raster, 'MAX_CACHED_BYTES', 0)


def write(path, planar='separate', **layout):
    values = VALUES if planar == 'separate' else np.dstack(VALUES)
    tifffile.imwrite(path, values, photometric='minisblack', planarconfig=planar, **layout)
    return path


@pytest.mark.parametrize('through_vrt', [False, True])
@pytest.mark.parametrize('compression', [None, 'zlib'])
@pytest.mark.parametrize(('planar', 'rows'), [('contig', 1), ('contig', 100), ('separate', 300)])
def test_windows_are_right_and_no_row_is_decoded_twice(
    tmp_path, monkeypatch, planar, rows, compression, through_vrt
):
    layout = dict(rowsperstrip=rows, compression=compression, byteorder='>')
    path = write(tmp_path / 'a.tif', planar, **layout)
    if through_vrt:
        rasterio.shutil.copy(path, path := tmp_path / 'a.vrt', driver='VRT')
    corners = np.sort(np.random.default_rng(1).integers(0, (401, 301), (40, 2, 2)), axis=1)
    windows, decoded, decode = corners.reshape(-1, 4).tolist(), [], raster.Raster._decode

    def counted(self, bands, window):
        if not self.direct:
            decoded.append(len(bands or self.indexes) * (window[3] - window[1]))
        return decode(self, bands, window)

    monkeypatch.setattr(raster.Raster, '_decode', counted)
    with open_product(path) as product, ThreadPoolExecutor(4) as pool:
        for (x1, y1, x2, y2), pixels in zip(windows, pool.map(product.read, windows), strict=True):
            assert (pixels == VALUES[:, y1:y2, x1:x2].transpose(1, 2, 0)).all()
    assert sum(decoded) <= 2 * VALUES[..., 0].size  # the first window is read by itself


@pytest.mark.parametrize('compression', [None, 'zlib'])
def test_a_file_that_is_cut_short_is_refused(tmp_path, compression):
    path = write(tmp_path / 'a.tif', compression=compression, rowsperstrip=10)
    path.write_bytes(path.read_bytes()[:-20_000])
    with pytest.raises(MMOrbitError, match=r'Cannot read .*a\.tif'), open_product(path) as product:
        product.read((0, 0, 9, 9))
        product.read()
