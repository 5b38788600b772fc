"""AIS as a table: MarineCadastre's, the Danish Maritime Authority's, or any with named columns."""

import math
import re
from collections.abc import Iterable, Sequence
from functools import lru_cache
from operator import itemgetter

from mmorbit.maritime.reports import BAD, Reports, seconds_of
from mmorbit.maritime.text_files import PLACE_NAMES, Header, cells_of, find_header, number_in

REQUIRED = ('mmsi', 'time', 'longitude', 'latitude')
FIELDS = ('mmsi', 'longitude', 'latitude', 'speed', 'course', 'name', 'type', 'length')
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
    delimiter, column = header.delimiter, header.columns['time']
    day_first, blanks = 'typeofmobile' in header.names, [''] * (len(header.names) + 1)
    fields = itemgetter(*(header.columns.get(key, -1) for key in FIELDS))

    @lru_cache(2**17)  # a day's seconds
    def if_timely(text: str) -> float | None:
        time = seconds_of(text, day_first)
        return time if reports.is_timely(time) else None

    example = None
    for line in lines:
        quoted = '"' in line
        cells = cells_of(line, delimiter) if quoted else line.split(delimiter, column + 1)
        try:
            if time := if_timely(cells[column]):
                _add(fields((cells if quoted else line.split(delimiter)) + blanks), time, reports)
        except ValueError, IndexError, OverflowError:
            if line.strip(f'{delimiter} "\n'):
                reports.counts[BAD] += 1
                example = example or cells[column : column + 1]
    if example and not if_timely.cache_info().currsize:
        raise ValueError(
            f'no row has a readable time; one has {example[0].strip()[:40]!r}. Write times as '
            '2024-06-30T05:12:00Z, or as seconds since 1970'
        )


def _add(fields: Sequence[str], time: float, reports: Reports) -> None:
    number, east, north, speed, course, name, kind, length = fields
    mmsi, motion = int(number_in(number)), (_optional(speed), _optional(course))
    if reports.add(mmsi, time, number_in(east), number_in(north), *motion):
        reports.describe(mmsi, name, kind, _optional(length))


def _optional(text: str) -> float:
    try:
        return number_in(text)
    except ValueError:
        return math.nan
