"""Reading AIS files, of whichever kind."""

from collections.abc import Iterator
from itertools import chain, islice
from pathlib import Path

from mmorbit.maritime.ais_csv import REQUIRED, ais_header, read_rows
from mmorbit.maritime.ais_nmea import SENTENCE, read_sentences
from mmorbit.maritime.reports import BAD, NO_MOTION, NO_POSITION, Reports
from mmorbit.maritime.text_files import HEAD_LINES, reading, texts_in

PASSED_OVER = {
    BAD: 'bad row(s) skipped',
    NO_POSITION: 'row(s) skipped whose position is "not available"',
    NO_MOTION: 'row(s) used without a speed or course',
}


def read_ais(path: Path, reports: Reports) -> str | None:
    """Adds to `reports`, and tells what was passed over."""
    reports.counts.clear()
    with reading(path):
        if not sum(_read(lines, reports) for lines in texts_in(path)):
            raise ValueError(
                f'it has neither NMEA sentences nor a header with {", ".join(REQUIRED)}'
            )
    counts = [f'{n:,} {what}' for key, what in PASSED_OVER.items() if (n := reports.counts[key])]
    return f'{path}: {"; ".join(counts)}.' if counts else None


def _read(lines: Iterator[str], reports: Reports) -> bool:
    head = list(islice(lines, HEAD_LINES))
    if header := ais_header(head):
        read_rows(chain(head[header.line + 1 :], lines), header, reports)
    elif any(map(SENTENCE.search, head)):
        read_sentences(chain(head, lines), reports)
    else:
        return False
    return True
