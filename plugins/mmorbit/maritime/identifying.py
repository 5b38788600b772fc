"""Gives each detection of some scenes its status."""

from collections.abc import Sequence
from datetime import datetime
from pathlib import Path

import numpy as np
import shapely

from mmorbit.errors import MMOrbitError
from mmorbit.maritime.ais import read_ais
from mmorbit.maritime.broadcasts import Record, bounds_of, match_scene
from mmorbit.maritime.fixed import Structures, returns
from mmorbit.maritime.reports import Reports, iso_of, seconds_of


class Identifier:
    """Made before the scenes are searched, so that a mistake in an option shows at once."""

    def __init__(
        self, ais: Sequence[Path], time: str | datetime | None, structures: Path | None
    ) -> None:
        for path in filter(None, (*ais, structures)):
            if not path.is_file():
                raise MMOrbitError(f'No file at {path}. Check the path.')
        try:
            self.time = iso_of(seconds_of(str(time))) if time else None
        except ValueError:
            raise MMOrbitError(f'--time is {time}. Write it as 2024-06-30T05:12:00Z.') from None
        self.ais, self.structures = ais, structures and Structures(structures)

    def __call__(self, records: Sequence[Record]) -> list[str]:
        """Changes the records, and returns what their user should know.

        A match with AIS outranks being fixed, since ships moor; and that outranks being a ghost.
        """
        notes = self._date(records)
        placed = [record for record in records if record['georeferenced']]
        dated = [record for record in placed if record['acquired']]
        for record in records:
            for entry in record['detections']:
                entry['status'] = 'ghost' if entry.get('ghost') else 'unknown'
        _mark_returns(dated)
        for entries in filter(None, (record['detections'] for record in placed)):
            if self.structures:
                for entry, name in zip(entries, self.structures.at(_places(entries)), strict=True):
                    entry |= {'structure': name, 'status': 'fixed'} if name else {}
        if self.ais and dated:
            times = [seconds_of(record['acquired']) for record in dated]
            reports = Reports(times, [bounds_of(record).tolist() for record in dated])
            notes += filter(None, [read_ais(path, reports) for path in self.ais])
            table = reports.table()
            for record in dated:
                notes += [
                    f'{record["file"]} {note}' for note in match_scene(record, reports, table)
                ]
        return notes

    def _date(self, records: Sequence[Record]) -> list[str]:
        """The given time is a lone scene's, and of several only theirs that tell none."""
        notes = []
        for record in records:
            if self.time and not (records[1:] and record['acquired']):
                record['acquired'] = self.time
            elif self.time:
                notes.append(f'{record["file"]} keeps its own time. Give it alone to change that.')
            if (self.ais or self.structures) and not record['georeferenced']:
                notes.append(f'{record["file"]} is not georeferenced, so no ship is identified.')
            elif self.ais and not record['acquired']:
                notes.append(f'{record["file"]} tells no time, so AIS is not matched. Give --time.')
        return notes


def _mark_returns(records: Sequence[Record]) -> None:
    searches = [(seconds_of(one['acquired']), shapely.from_wkt(one['searched'])) for one in records]
    entries = [entry for record in records for entry in record['detections']]
    times = np.repeat([time for time, _ in searches], [len(one['detections']) for one in records])
    for entry, count, stays in zip(
        entries, *returns(_places(entries), times, searches), strict=True
    ):
        entry['dates_seen'] = int(count)
        if stays:
            entry['status'] = 'fixed'


def _places(entries: Sequence[Record]) -> np.ndarray:
    return np.reshape([(entry['longitude'], entry['latitude']) for entry in entries], (-1, 2))
