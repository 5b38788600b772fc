"""What the names of a product's files tell."""

import re
from collections.abc import Iterable
from contextlib import suppress
from datetime import datetime
from pathlib import Path

from mmorbit.io.radiometry import CO_POLARISED, CROSS_POLARISED

POLARISATION = re.compile(r'(?<![a-z])[vh]{2}(?![a-z])')
# Sentinel-1 gives each polarisation's file a number of its own.
FILE_NUMBER = re.compile(r'^(s1.-.*)-\d{3}(?=(-cog)?\.tiff$)')
START_TIME = re.compile(r'(?<!\d)\d{8}t\d{6}(?!\d)')


def time_in(name: str) -> str | None:
    """The start time in a name such as Sentinel-1's, which gives it in UTC."""
    if stamp := START_TIME.search(name.lower()):
        with suppress(ValueError):
            return datetime.strptime(stamp[0], '%Y%m%dt%H%M%S').isoformat() + 'Z'
    return None


def polarisation_groups(paths: Iterable[Path], band: str | None) -> list[list[Path]]:
    """Files that differ only in their polarisation, with the `band` or co-polarised one first."""
    scenes: dict[tuple[Path, str], list[Path]] = {}
    for path in paths:
        name = POLARISATION.sub('*', FILE_NUMBER.sub(r'\1', path.name.lower()))
        scenes.setdefault((path.absolute().parent, name), []).append(path)
    wanted = {band.lower()} & (CO_POLARISED | CROSS_POLARISED) if band else set()

    def named(path: Path) -> frozenset[str]:
        return frozenset(POLARISATION.findall(path.name.lower()))

    groups = []
    for files in scenes.values():
        if len(set(map(named, files))) == len(files):
            groups.append(sorted(files, key=lambda one: not named(one) & (wanted or CO_POLARISED)))
        else:  # one acquisition has each polarisation once
            groups += [[file] for file in files]
    return groups
