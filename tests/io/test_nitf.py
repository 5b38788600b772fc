import re
import shutil

import numpy as np
import pytest
import rasterio
import tifffile
from lxml import etree
from sarkit import sicd

from mmorbit.io.readers import open_product


@pytest.fixture
def real_sicd(real_data):
    return real_data / 'rasters/sicd_50x50.nitf'


def test_a_sicd_is_placed_by_its_geometry(real_sicd):
    """The reference is the first vertex of its valid area, as its maker's own software put it."""
    text = real_sicd.read_bytes().decode('latin-1')
    vertex = re.search(r'<Vertex index="1"><Lat>(.*?)</Lat><Lon>(.*?)</Lon>', text)
    with open_product(real_sicd) as product:  # it is cut from row 1 and column 1
        place = product.georeference.to_world(np.array([[-0.5, -0.5]]))[0]
        assert place == pytest.approx((float(vertex[2]), float(vertex[1])), abs=1e-5)
        assert product.acquired == '2019-10-28T22:43:39Z'


def test_a_sicd_without_its_geometry_is_placed_by_its_corners(real_sicd, tmp_path):
    content = real_sicd.read_bytes()
    (path := tmp_path / 'a.ntf').write_bytes(content.replace(b'SCPCOA>', b'UNUSED>'))
    corner = re.search(rb'"4:LRFC"><Lat>(.*?)</Lat><Lon>(.*?)</Lon>', content)
    with open_product(path) as product:
        place = product.georeference.to_world(np.array([[0.5, 49.5]]))[0]
        assert place == pytest.approx((float(corner[2]), float(corner[1])), abs=1e-7)


@pytest.mark.filterwarnings('ignore')
@pytest.mark.parametrize('kind', ['RE32F_IM32F', 'RE16I_IM16I', 'AMP8I_PHS8I'])
def test_a_sicd_in_segments_is_read_whole(real_sicd, tmp_path, monkeypatch, kind):
    with real_sicd.open('rb') as file, sicd.NitfReader(file) as reader:
        metadata = reader.metadata
    (pixel_type := metadata.xmltree.find('{*}ImageData/{*}PixelType')).text = kind
    first, second = np.random.default_rng(0).integers(1, 100, (2, 50, 50))
    stored, expected = np.zeros((50, 50), sicd.PIXEL_TYPES[kind]['dtype']), np.hypot(first, second)
    if kind == 'RE32F_IM32F':
        stored[:] = first + 1j * second
    else:
        stored[stored.dtype.names[0]], stored[stored.dtype.names[1]] = first, second
    if kind == 'AMP8I_PHS8I':
        space, expected = pixel_type.tag.removesuffix('PixelType'), first**2
        pixel_type.addnext(table := etree.Element(f'{space}AmpTable', size='256'))
        for code in range(256):
            etree.SubElement(table, f'{space}Amplitude', index=str(code)).text = str(code**2)
    monkeypatch.setattr('sarkit.sicd._constants.IS_SIZE_MAX', stored[:20].nbytes)
    with (path := tmp_path / 'a.nitf').open('wb') as file, sicd.NitfWriter(file, metadata) as out:
        out.write_image(stored)
    with rasterio.open(path) as dataset:
        assert len(dataset.subdatasets) == 3

    def magnitude(pixels):
        return np.linalg.norm(pixels.astype(np.complex64), axis=2)

    with open_product(path) as product, open_product(real_sicd) as whole:
        assert np.allclose(magnitude(product.read()), expected) and not product.notes
        assert np.allclose(magnitude(product.read((3, 19, 9, 41))), expected[19:41, 3:9])
        assert np.allclose(
            product.georeference.footprint(), whole.georeference.footprint(), 0, 1e-7
        )


def test_other_images_in_a_file_are_named_but_overviews_are_not(sea, geotiff, tmp_path):
    with tifffile.TiffWriter(pages := tmp_path / 'pages.tif') as writer:
        writer.write(sea())
        writer.write(sea(shape=(50, 60)))
    with rasterio.open(overviews := shutil.copy(geotiff(sea()), tmp_path / 'b.tif'), 'r+') as file:
        file.build_overviews([2])
    profile = dict(driver='NITF', width=40, height=30, count=1, dtype='uint8')
    with rasterio.open(segments := tmp_path / 'a.ntf', 'w', NUMI=2, **profile) as file:
        file.write(np.ones((1, 30, 40), np.uint8))
    for path, named in ((pages, ['GTIFF_DIR:2']), (segments, ['NITF_IM:1']), (overviews, [])):
        with open_product(path) as product:
            assert re.findall(r'[A-Z]+_[A-Z]+:\d', ''.join(product.notes)) == named
