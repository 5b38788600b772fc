import json
import shutil
from dataclasses import replace

import numpy as np
import pytest
import rasterio
import tifffile

import mmorbit
from mmorbit.cli import main
from mmorbit.errors import MMOrbitError
from mmorbit.inference.inputs import find_sources
from mmorbit.io.readers import open_product
from mmorbit.model_file.portable import read_description, write_model

HYP3 = 'S1A_IW_20200102T030405_DVP_RTC10_G_g{}uned_FD6A'
RTC = HYP3.format('p')
CAPELLA = 'CAPELLA_C09_SP_{}_HH_20200102030405_20200102030431'
GEO, SLC = CAPELLA.format('GEO'), CAPELLA.format('SLC')
UMBRA = '2020-01-02-03-04-05_UMBRA-05'
ICEYE = 'ICEYE_X6_{}_SM_153426_20200102T030405'
ICEYE_COG = 'ICEYE_U4PRUY_20200102T030405Z_4410223_X42_SLEDF'
SIDE_MAPS = ('_VH.tif', '.png', '_rgb.png', '_rgb.tif', '_dem.tif', '_inc_map.tif', '_ls_map.tif')
# The file to read comes first.
DELIVERIES = {
    'hyp3': [f'{RTC}/{RTC}{end}' for end in ('_VV.tif', *SIDE_MAPS)],
    'capella': [
        *(f'{GEO}/{GEO}{end}' for end in ('.tif', '_preview.tif', '_thumb.png')),
        f'{SLC}/{SLC}.tif',
    ],
    'umbra': [
        f'{UMBRA}/{UMBRA}_{end}'
        for end in ('GEC.tif', 'SICD.nitf', 'SIDD.nitf', 'CSI.tif', 'CSI-SIDD.nitf', 'SICD_MM.nitf')
    ],
    'iceye': [
        f'order/{ICEYE.format(kind)}{end}'
        for kind, end in (('GRD', '.tif'), ('QUICKLOOK', '.png'), ('THUMBNAIL', '.png'))
    ],
    'iceye cog': [
        f'order/{ICEYE_COG}_{end}'
        for end in ('GRD.tif', 'SLC.tif', 'QLK.tif', 'THM.png', 'CSI.tif')
    ],
    'plain': ['a/x.tif', 'a/x_preview.png', 'a/x.browse.jpg', 'a/x-thumb.tif'],
}


def scenes(root, names, inputs=None, band=None):
    for name in names:
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).touch()
    sources, _ = find_sources([root / one for one in inputs or ['']], band)
    return sorted(source.path.relative_to(root).as_posix() for source in sources)


@pytest.mark.parametrize('maker', DELIVERIES)
def test_a_delivery_is_one_scene(geotiff, sea, tmp_path, maker):
    root, names = tmp_path / 'in', DELIVERIES[maker]
    geotiff(sea(), root / names[0])
    assert scenes(root, [*names, 'logo.png']) == scenes(root, names, names[::-1]) == names[:1]
    for package in (root, shutil.make_archive(tmp_path / 'all', 'zip', root)):
        with open_product(package) as product:
            assert product.file.name == names[0].split('/')[1]
            assert product.acquired == (None if maker == 'plain' else '2020-01-02T03:04:05Z')


def test_a_zip_counts_only_if_it_is_not_unpacked(tmp_path):
    assert scenes(tmp_path, [f'{RTC}.zip', f'{RTC}/cut.tif']) == [f'{RTC}.zip', f'{RTC}/cut.tif']
    assert scenes(tmp_path, [f'b/{RTC}_VV.tif']) == [f'{RTC}/cut.tif', f'b/{RTC}_VV.tif']


def test_tiles_copies_and_other_dates_stay_scenes(tmp_path):
    names = [
        *(f'{GEO}_{n}_0.png' for n in (0, 512)),
        *(f'{RTC}_VV_{n}.tif' for n in (1, 2)),
        *(f'{folder}/{GEO}.tif' for folder in ('before', 'after')),
        *(f'{UMBRA.replace("04-05", time)}_GEC.tif' for time in ('04-05', '04-55')),
        *('x.png', 'x.tif', 'harbour_preview.png', 'measurement/iw-vv.tiff', 'preview/a.png'),
    ]
    assert scenes(tmp_path, names) == sorted(names)


def test_a_preview_is_read_only_when_it_is_named(tmp_path):
    names = [f'{ICEYE.format("QUICKLOOK")}.png', f'{ICEYE.format("SLC")}.h5']
    assert scenes(tmp_path, names) == []
    assert scenes(tmp_path, names, names[:1]) == names[:1]


@pytest.mark.parametrize(('scale', 'power'), [('p', 2), ('a', 1)])
def test_hyp3_tells_its_units_by_its_name(model, geotiff, sea, scale, power):
    pixels = sea([(20, 20, 50, 26)]).astype(np.float32)
    pixels[100:110, 100:110] = 400  # a target only if intensity were taken for amplitude
    path = geotiff((pixels / 1e3) ** power, f'{HYP3.format(scale)}_VV.tif')
    assert [one.box for one in mmorbit.Detector(model)(path)] == [(20, 20, 50, 26)]


def test_a_band_must_be_there(model, geotiff, sea, tmp_path):
    def count(path, band):
        return len(mmorbit.Detector(model, band=band)(path))

    ship = sea([(20, 20, 50, 26)])
    plain, named = geotiff(ship), geotiff(ship, 'harbour_VV.tif')
    assert count(plain, 'vh') == count(plain, '1') == count(named, 'VV') == 1
    for path, band, present in ((plain, '2', '1'), (plain, 'red', '1'), (named, 'vh', 'VV')):
        with pytest.raises(MMOrbitError, match=f'has no band {band}, only {present}'):
            count(path, band)
    with rasterio.open(two := tmp_path / 'two.tif', 'w', 'GTiff', 400, 300, 2, dtype='uint16') as f:
        f.write(np.array([ship, sea()]))
        f.descriptions = ('Amplitude_VH', 'Amplitude_VV')
    assert [count(two, band) for band in (None, 'amplitude_vh', 'Amplitude_VV', 'vh')] == [0, 1] * 2


def test_what_was_not_read_is_told_on_a_rerun_too(model, sea, tmp_path, capsys):
    tifffile.imwrite(
        path := tmp_path / 'pages.tif', np.array([sea(), sea()]), photometric='minisblack'
    )
    for _ in range(2):
        assert main([*map(str, ['predict', model, path, '--out', tmp_path / 'out'])]) == 0
        assert 'pages.tif holds 1 more image' in capsys.readouterr().err
    with pytest.warns(UserWarning, match='holds 1 more image'):
        mmorbit.Detector(model)(path)


def test_a_models_own_polarisation_is_chosen_among_files(model, geotiff, sea, tmp_path):
    description = read_description(model)
    rule = replace(description.preprocess.rule, band='vh')
    write_model(
        model, replace(description, preprocess=replace(description.preprocess, rule=rule)), {}
    )
    geotiff(sea([(20, 20, 50, 26)]), 'in/x_vh.tif')
    other = geotiff(sea(), 'in/x_vv.tif')
    assert main([*map(str, ['predict', model, other.parent, '--out', tmp_path / 'out'])]) == 0
    assert 'x_vh.tif' in (tmp_path / 'out/detections.csv').read_text()
    with pytest.raises(MMOrbitError, match='has no band vh, only VV'):
        mmorbit.Detector(model)(other)


def test_checking_reads_files_as_predicting_does(sea, tmp_path, capsys):
    (data := tmp_path / 'data').mkdir()
    shape = {'label': 'ship', 'shape_type': 'rectangle', 'points': [[20, 20], [50, 26]]}
    for number in range(3):
        pages = np.array([sea() + number, sea()])
        tifffile.imwrite(path := data / f'{number}_VV.tif', pages, photometric='minisblack')
        told = {'imagePath': path.name, 'imageWidth': 400, 'imageHeight': 300, 'shapes': [shape]}
        path.with_suffix('.json').write_text(json.dumps(told))
    assert main(['check', str(data), '--band', 'vv']) == 0
    assert 'holds 1 more image' in ''.join(capsys.readouterr())
    assert main(['check', str(data), '--band', 'hh']) == 1
    assert 'no band hh' in ''.join(capsys.readouterr())
