"""No file sends GDAL to the network. The only address here is that of the test's own server."""

import subprocess
import sys

import numpy as np
import pytest
import rasterio.shutil
from PIL import Image

from mmorbit.errors import MMOrbitError
from mmorbit.io import gdal
from mmorbit.io.readers import open_product

# In a process of its own, since GDAL keeps Python's lock while it waits for an answer.
SERVER = """
import http.server, sys
class Handler(http.server.BaseHTTPRequestHandler):
    def do_GET(self):
        open(sys.argv[1], 'a').write(self.path)
        self.send_error(404)
    do_HEAD = do_GET
server = http.server.HTTPServer(('127.0.0.1', 0), Handler)
print(server.server_port, flush=True)
server.serve_forever()
"""
HEAD = '<VRTDataset rasterXSize="8" rasterYSize="8"{}>'
BAND = HEAD.format('') + '<VRTRasterBand dataType="Byte" band="1"{}>{}</VRTRasterBand></VRTDataset>'


def simple(name):
    source = f'<SourceFilename relativeToVRT="1">{name}</SourceFilename>'
    return BAND.format('', f'<SimpleSource>{source}</SimpleSource>')


def warped(name):
    grid = '0,1,0,0,0,1'
    grids = ''.join(
        f'<{side}{way}GeoTransform>{grid}</{side}{way}GeoTransform>'
        for side in ('Src', 'Dst')
        for way in ('', 'Inv')
    )
    return f"""{HEAD.format(' subClass="VRTWarpedDataset"')}
    <VRTRasterBand dataType="Byte" band="1" subClass="VRTWarpedRasterBand"/>
    <GDALWarpOptions><SourceDataset relativeToVRT="1">{name}</SourceDataset>
    <Transformer><GenImgProjTransformer>{grids}</GenImgProjTransformer></Transformer>
    <BandList><BandMapping src="1" dst="1"/></BandList></GDALWarpOptions></VRTDataset>"""


def links(url):
    """Sets of files, the first of which is opened."""
    remote, plain = f'/vsicurl/{url}', simple(f'/vsicurl/{url}')
    service = f'<GDAL_WMTS><GetCapabilitiesUrl>{url}</GetCapabilitiesUrl></GDAL_WMTS>'
    return {
        'plain': {'a.vrt': plain},
        'address': {'a.vrt': simple(url)},
        'nested': {'a.vrt': simple('b.vrt'), 'b.vrt': simple('c.vrt'), 'c.vrt': plain},
        'disguised': {'a.vrt': simple('b.tif'), 'b.tif': plain},
        'warped': {'a.vrt': warped(remote)},
        'warped within': {'a.vrt': simple('b.vrt'), 'b.vrt': warped(url)},
        'lower case': {'a.vrt': plain.replace('SourceFilename', 'sourcefilename')},
        'inline': {'a.vrt': simple(f'<![CDATA[{plain}]]>')},
        'by protocol': {'a.vrt': simple(f'vrt://{remote}').replace('VRT="1"', 'VRT="0"')},
        'service': {'a.vrt': simple('b.tif'), 'b.tif': service},
    }


@pytest.fixture(scope='module')
def server(tmp_path_factory):
    log = tmp_path_factory.mktemp('server') / 'requests'
    pipes = dict(stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True)
    with subprocess.Popen([sys.executable, '-c', SERVER, log], **pipes) as process:
        yield f'http://127.0.0.1:{process.stdout.readline().strip()}', log
        process.kill()


def read(path):
    with open_product(path) as product:
        return product.read()[..., 0]


@pytest.mark.parametrize('kind', links(''))
def test_no_link_is_followed(server, tmp_path, monkeypatch, kind):
    address, log = server
    log.write_text('')
    for name, text in links(f'{address}/{tmp_path.name}.tif')[kind].items():
        (tmp_path / name).write_text(text)
    with pytest.raises(MMOrbitError, match=r'a\.vrt points to remote'):
        read(tmp_path / 'a.vrt')
    monkeypatch.setattr(gdal, 'local_sources', lambda path: [])
    monkeypatch.delenv('no_proxy', raising=False), monkeypatch.delenv('NO_PROXY', raising=False)
    with pytest.raises(MMOrbitError, match='Cannot read'):  # the second guard holds alone too
        read(tmp_path / 'a.vrt')
    assert not log.read_text()


@pytest.mark.parametrize('kind', ['nested', 'warped', 'service'])
def test_gdal_alone_would_follow_them(server, tmp_path, kind):
    address, log = server
    log.write_text('')
    for name, text in links(f'{address}/{tmp_path.name}.tif')[kind].items():
        (tmp_path / name).write_text(text)
    with pytest.raises(rasterio.RasterioIOError), rasterio.open(tmp_path / 'a.vrt') as dataset:
        dataset.read()
    assert log.read_text()


def test_a_sidecar_is_vetted_too(server, tmp_path):
    Image.new('L', (8, 8)).save(tmp_path / 'a.tif')
    (tmp_path / 'a.tif.ovr').write_text(warped(f'/vsicurl/{server[0]}/overview.tif'))
    with pytest.raises(MMOrbitError, match=r'a\.tif points to remote'):
        read(tmp_path / 'a.tif')


@pytest.mark.parametrize('kind', ['nested', 'warped', 'raw', 'page', 'netcdf', 'noted'])
def test_local_sources_are_read(tmp_path, kind):
    pixels = np.arange(60, 124, dtype=np.uint8).reshape(8, 8)  # they read as text, from '<' on
    Image.fromarray(pixels).save(tmp_path / 'é.tif')
    pixels.tofile(tmp_path / 'values.bin')
    rasterio.shutil.copy(tmp_path / 'é.tif', tmp_path / 'a.nc', 'netCDF', WRITE_BOTTOMUP='YES')
    (tmp_path / 'b.vrt').write_text(simple('é.tif'), encoding='utf-8')
    raw = '<SourceFilename relativeToVRT="1">values.bin</SourceFilename>'
    note = '<Metadata><MDI key="source_filename">https://example.com/x</MDI></Metadata><VRTR'
    text = {
        'nested': simple('b.vrt'),
        'warped': warped('b.vrt'),
        'raw': BAND.format(' subClass="VRTRawRasterBand"', raw),
        'page': simple('GTIFF_DIR:1:é.tif').replace('é', f'{tmp_path}/é').replace('"1">G', '"0">G'),
        'netcdf': simple('NETCDF:"a.nc":Band1'),
        'noted': simple('b.vrt').replace('<VRTR', note),
    }[kind]
    (tmp_path / 'a.vrt').write_text(text, encoding='utf-8')
    assert (read(tmp_path / 'a.vrt') == pixels).all()
