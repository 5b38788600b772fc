import gzip
import zipfile
from compression import zstd
from datetime import UTC, datetime
from functools import reduce
from operator import xor

import numpy as np
import pytest
from pyais import encode_dict

from mmorbit.errors import MMOrbitError
from mmorbit.maritime.ais import read_ais
from mmorbit.maritime.reports import Reports, Ship

NOON = datetime(2024, 2, 1, 12, tzinfo=UTC).timestamp()
US = (
    'MMSI,BaseDateTime,LAT,LON,SOG,COG,Heading,VesselName,IMO,CallSign,VesselType,Status,Length\n'
    '219000001,2024-02-01T12:00:05,56.5,7.25,10.0,45.5,44,"NORD, II",,OX1,70,0,120\n'
    '219000001,2024-02-01T15:00:05,56.9,7.75,10.0,45.5,44,"NORD, II",,OX1,70,0,120\n'
)
DANISH = (
    '# Timestamp,Type of mobile,MMSI,Latitude,Longitude,Navigational status,ROT,SOG,COG,Heading,'
    'IMO,Callsign,Name,Ship type,Cargo type,Width,Length\n'
    '01/02/2024 12:00:05,Class A,219000001,56.5,7.25,Moored,,10.0,45.5,44,Unknown,,,Undefined,,,\n'
    '01/02/2024 12:00:05,Class A,219000001,56.5,7.25,Moored,,10.0,45.5,44,,,"NORD, II",'
    'Cargo,,9,120\n'
    '01/02/2024 12:00:06,Base Station,2190064,56.1,7.1,Unknown value,,,,,Unknown,,,Undefined,,,\n'
    '01/02/2024 12:00:07,AtoN,992191001,56.2,7.2,Unknown value,,,,,Unknown,,BUOY,Undefined,,,\n'
)
POSITION = dict(type=1, mmsi=219000001, lat=56.5, lon=7.25, speed=10, course=45.5)
VOYAGE = dict(type=5, mmsi=219000001, shipname='NORD, II', ship_type=70, to_bow=100, to_stern=20)


def nmea(form, later='{}'):
    """`later` is the form of a message's second sentence."""
    (position,), (first, second) = (
        encode_dict(one, sentence_type='VDM') for one in (POSITION, VOYAGE)
    )
    return '\n'.join([form.format(position), form.format(first), later.format(second), ''])


def tagged(text):
    return f'\\{text}*{reduce(xor, text.encode()):02X}\\{{}}'


LAYOUTS = {
    'us': US,
    'newer us': 'mmsi,base_date_time,longitude,latitude,sog,cog,vessel_name,vessel_type,length\n'
    '219000001,2024-02-01 12:00:05,7.25,56.5,10,45.5,"NORD, II",70,120',
    'danish': DANISH,
    'danish without a header': '01/02/2024 12:00:05;Class A;219000001;56,5;7,25;Moored;0,0;10,0;'
    '45,5;44;Unknown;;NORD, II;Cargo;;9;120;GPS;4,2;;;AIS\n',
    'plain': 'Fleet\n\nName\tLon (deg)\tLat (deg)\tTime\tMMSI\tSpeed\tCourse\tType\tLength [m]\n'
    'NORD, II\t7.25\t56.5\t2024-02-01T13:00:05+01:00\t219000001.0\t10\t45.5\t70.0\t120\n\t\t\n',
    'milliseconds': US.replace('2024-02-01T12:00:05', f'{NOON + 5:.0f}000'),
    'tag blocks': nmea(tagged(f's:2190047,c:{NOON + 5:.0f}')),
    'time first': nmea('2024-02-01 12:00:05 {}'),
    'time last': nmea(f'{{}},r003669945,{NOON + 5:.0f}'),
    'gatehouse': nmea('$PGHP,1,2024,2,1,12,0,5,0,219,,2190047,1,26*0C\n{}'),
}


def read(path):
    reports = Reports([NOON], [(7, 56, 8, 57)])
    return reports, read_ais(path, reports)


def assert_is_the_one_report(path):
    reports, note = read(path)
    (row,) = reports.table().tolist()
    assert row == pytest.approx((219000001, NOON + 5, 7.25, 56.5, 5.1444, 45.5), abs=1e-4)
    assert (reports.ships[219000001], note) == (Ship('NORD, II', 'Cargo', 120), None)


@pytest.mark.parametrize('layout', LAYOUTS)
@pytest.mark.parametrize(
    ('encoding', 'newline'), [('utf-8', '\n'), ('utf-8-sig', '\r\n'), ('utf-16', '\r')]
)
def test_each_layout_gives_the_same_report(tmp_path, layout, encoding, newline):
    (path := tmp_path / 'ais.txt').write_text(LAYOUTS[layout], encoding, newline=newline)
    assert_is_the_one_report(path)


@pytest.mark.parametrize('layout', ['us', 'tag blocks'])
def test_packed_files_are_read_as_they_lie(tmp_path, layout):
    for suffix, module in (('gz', gzip), ('zst', zstd)):
        (path := tmp_path / f'a.csv.{suffix}').write_bytes(
            module.compress(LAYOUTS[layout].encode())
        )
        assert_is_the_one_report(path)
    with zipfile.ZipFile(path := tmp_path / 'a.ZIP', 'w', zipfile.ZIP_DEFLATED) as archive:
        archive.writestr('readme.txt', 'One day of AIS')
        archive.writestr('__MACOSX/._a.csv', b'\0\5\26\7')
        archive.writestr('day/a.csv', LAYOUTS[layout])
    assert_is_the_one_report(path)


def test_bad_rows_and_missing_values_are_counted(tmp_path):
    rows = [
        '2,2024-02-01T12:00:00,91,181,0,0',
        '3,2024-02-01T12:00:00,56.5,7.5,102.3,360,511,,,,0,,0',
        '4,yesterday,56.5,7.5,0,0',
        '5,2024-02-01T12:00:00,north,7.5,0,0',
        '6,2024-02-01T12:00:00,nan,7.5,0,0',
        '7,"2024-02-01T12:00:00,56.5',
        '8',
    ]
    (path := tmp_path / 'a.csv').write_text(US.replace('\n', '\n' + '\n'.join(rows) + '\n', 1))
    reports, note = read(path)
    assert reports.table()['mmsi'].tolist() == [3, 219000001] and reports.ships[3] == Ship()
    assert np.isnan(reports.table()[['speed', 'course']][0].tolist()).all()
    assert (
        '5 bad row(s) skipped; 1 row(s) skipped whose position' in note
        and '; 1 row(s) used' in note
    )


def test_broken_sentences_are_counted(tmp_path):
    good = LAYOUTS['time first'].splitlines()
    lines = [good[0][:-2] + '00', good[0][:40], good[0][20:], good[1], *good]
    (path := tmp_path / 'a.nmea').write_text('\n'.join(lines))
    reports, note = read(path)
    assert len(reports.table()) == 1 and '4 bad row(s)' in note


@pytest.mark.parametrize(
    ('name', 'content', 'cause'),
    [
        ('a.csv', '', 'neither NMEA sentences nor a header'),
        ('a.csv', US.replace('LAT', 'Y'), 'header with mmsi, time, longitude, latitude'),
        ('a.csv', US.replace('2024-02-01T', '01/02/2024 '), "one has '01/02/2024 12:00:05'"),
        ('a.log', nmea('{}'), 'sentences have no times'),
        ('a.zip', US, 'not a zip file'),
        ('a.csv.gz', US, 'Not a gzipped file'),
    ],
)
def test_an_unreadable_file_is_named_with_its_cause(tmp_path, name, content, cause):
    (tmp_path / name).write_text(content)
    with pytest.raises(MMOrbitError, match=f'{name}: .*{cause}'):
        read(tmp_path / name)
