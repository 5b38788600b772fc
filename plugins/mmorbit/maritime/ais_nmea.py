"""AIS as a receiver logs it. A sentence tells no date, so the log has to."""

import math
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from datetime import UTC, datetime
from typing import Any

from mmorbit.maritime.reports import BAD, Reports, seconds_of

SENTENCE = re.compile(r'![A-Z]{2}VD[MO],\d,(\d),[^*]*\*[\dA-Fa-f]{2}')
# In a tag block, or before or after the sentence.
STAMP = re.compile(
    r'\d{4}[-/]\d\d[-/]\d\d[T ][\d:.]{8,}(Z|[+-][\d:]{4,5})?|(?<![\w.])1\d{9}(\d{3}|\.\d+)?(?!\w)'
)
GATEHOUSE = re.compile(r'\$PGHP,1((?:,\d+){6})')
POSITIONS, DESCRIPTIONS = (1, 2, 3, 18, 19, 27), (5, 19, 24)


def read_sentences(lines: Iterable[str], reports: Reports) -> None:
    from pyais import IterMessages
    from pyais.exceptions import AISBaseException

    time, any_time, given = None, False, 0

    def timely() -> Iterator[bytes]:
        nonlocal time, any_time, given
        announced = None
        for line in lines:
            if not (sentence := SENTENCE.search(line)):
                announced = _gatehouse_time(line)
                reports.counts[BAD] += bool(line.strip()) and not re.search(r'\$[A-Z]{4}|^#', line)
                continue
            stamped = _stamp_in(f'{line[: sentence.start()]} {line[sentence.end() :]}')
            # A message's later sentences share the time of its first.
            time = stamped or announced or (time if sentence[1] != '1' else None)
            announced, any_time = None, any_time or bool(time)
            if not time:
                reports.counts[BAD] += 1
            elif reports.is_timely(time):
                given += sentence[1] == '1'
                yield sentence[0].encode()

    for message in IterMessages(timely()):
        with suppress(AISBaseException, ValueError, TypeError):
            if message.is_valid and time:
                _add(message.decode(), time, reports)
                given -= 1
    if not any_time:
        raise ValueError(
            'its sentences have no times. Log them with tag blocks, or a UTC time on each line'
        )
    reports.counts[BAD] += given


def _add(message: Any, time: float, reports: Reports) -> None:
    if message.msg_type in POSITIONS:
        is_unknown = message.msg_type == 27 and message.speed == 63
        speed = math.nan if is_unknown else message.speed
        reports.add(message.mmsi, time, message.lon, message.lat, speed, message.course)
    if message.msg_type in DESCRIPTIONS:
        told = message.asdict()
        length = (told.get('to_bow') or 0) + (told.get('to_stern') or 0)
        kind = str(int(told.get('ship_type') or 0))
        reports.describe(message.mmsi, told.get('shipname') or '', kind, length)


def _stamp_in(text: str) -> float | None:
    with suppress(ValueError):
        return seconds_of(stamp[0]) if (stamp := STAMP.search(text)) else None
    return None


def _gatehouse_time(line: str) -> float | None:
    with suppress(ValueError):
        if told := GATEHOUSE.search(line):
            return datetime.strptime(told[1], ',%Y,%m,%d,%H,%M,%S').replace(tzinfo=UTC).timestamp()
    return None
