"""AIS as a table: MarineCadastre's, the Danish Maritime Authority's, or any with named columns."""

import math
import re
from collections.abc import Iterable, Sequence
from functools import lru_cache

from mmorbit.maritime.reports import BAD, Reports, seconds_of
from mmorbit.maritime.text_files import PLACE_NAMES, Header, cells_of, find_header, number_in

REQUIRED = ('mmsi', 'time', 'longitude', 'latitude')
NAMES = PLACE_NAMES | {
    'mmsi': ('mmsi', 'sourcemmsi'),
    'time': (
        'basedatetime', 'datetimeutc', 'datetime', 'timestamputc', 'timestamp', 'timeutc',
        'msgtime', 'time', 't',
    ),
    'speed': ('sog', 'speedoverground', 'speed'),
    'course': ('cog', 'courseoverground', 'course'),
    'name': ('vesselname', 'shipname', 'name'),
    'type': ('vesseltype', 'shiptype', 'type'),
    'length': ('length', 'vessellength', 'shiplength', 'lengthm', 'loa'),
}  # fmt: skip
# Some years of the Danish archive have no header.
DANISH_ROW = re.compile(r'\d\d/\d\d/\d{4} [\d:]{8};[A-Za-z ]+;\d+;')
DANISH_HEADER = (
    'Timestamp;Type of mobile;MMSI;Latitude;Longitude;;;SOG;COG;;;;Name;Ship type;;;Length'
)


def ais_header(head: Sequence[str]) -> Header | None:
    header = find_header(head, NAMES, REQUIRED)
    if not header and any(map(DANISH_ROW.match, head)):
        header = find_header([DANISH_HEADER], NAMES, REQUIRED)
        return header and header._replace(line=-1)
    return header


def read_rows(lines: Iterable[str], header: Header, reports: Reports) -> None:
    """Only the time is read of a row that is far from every scene's: most of a day's are."""
    delimiter, column, day_first = (
        header.delimiter,
        header.columns['time'],
        'typeofmobile' in header.names,
    )
    width = max(header.columns.values()) + 1

    @lru_cache(2**17)  # a day's seconds
    def is_timely(time: str) -> bool:
        return reports.is_timely(seconds_of(time.strip(' "'), day_first))

    example = None
    for line in lines:
        try:
            cells = line.split(delimiter, column + 1)
            if '"' in line:
                cells = cells_of(line, delimiter)
            if is_timely(cells[column]):
                cells = cells_of(line, delimiter) + [''] * width
                told = {key: cells[number] for key, number in header.columns.items()}
                _add(told, seconds_of(told['time'], day_first), reports)
        except ValueError, IndexError, OverflowError:
            if line.strip(f'{delimiter} "\n'):
                reports.counts[BAD] += 1
                example = example or cells[column : column + 1]
    if example and not is_timely.cache_info().currsize:
        raise ValueError(
            f'no row has a readable time; one has {example[0].strip()[:40]!r}. Write times as '
            '2024-06-30T05:12:00Z, or as seconds since 1970'
        )


def _add(told: dict[str, str], time: float, reports: Reports) -> None:
    mmsi, place = (
        int(number_in(told['mmsi'])),
        map(number_in, (told['longitude'], told['latitude'])),
    )
    if reports.add(mmsi, time, *place, *(_optional(told.get(key)) for key in ('speed', 'course'))):
        reports.describe(
            mmsi, told.get('name', ''), told.get('type', ''), _optional(told.get('length'))
        )


def _optional(text: str | None) -> float:
    try:
        return number_in(text or '')
    except ValueError:
        return math.nan
