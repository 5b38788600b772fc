"""GeoJSON's own CRS member."""

from typing import Any

from mmorbit.io.georeference import WGS84


def crs_of(content: dict[str, Any]) -> str:
    crs = ((content.get('crs') or {}).get('properties') or {}).get('name', WGS84)
    if not crs.upper().startswith(('EPSG:', 'URN:OGC:', 'OGC:')):  # GDAL would fetch a URL
        raise ValueError(f'its crs {crs!r} is not an EPSG or OGC code')
    return crs
