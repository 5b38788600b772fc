"""A product of several files, as one GeoTIFF."""

from pathlib import Path

from mmorbit.io.georeference import WGS84, grid_over
from mmorbit.io.product import Product

ROWS = 256  # a row of tiles


def save_as_tiff(product: Product, path: Path) -> None:
    import rasterio
    from rasterio.control import GroundControlPoint

    (width, height), bands = (product.width, product.height), product.bands
    corner = product.read((0, 0, 1, 1))
    profile = {'tiled': True, 'bigtiff': 'if_safer', 'dtype': corner.dtype, 'nodata': bands.nodata}
    if (place := product.georeference) and isinstance(
        place.transformer, rasterio.transform.AffineTransformer
    ):
        origin, across, down = place.to_world(grid_over((1, 1), 2)[:3], place.crs)
        (a, d), (b, e), (c, f) = across - origin, down - origin, origin
        profile |= {'crs': place.crs, 'transform': rasterio.Affine(a, b, c, d, e, f)}
    elif place:
        pairs = zip(pixels := grid_over(place.size), place.to_world(pixels), strict=True)
        points = [GroundControlPoint(y, x, *world) for (x, y), world in pairs]
        profile |= {'crs': rasterio.CRS.from_string(WGS84), 'gcps': points}
    with rasterio.open(path, 'w', 'GTiff', width, height, corner.shape[2], **profile) as tiff:
        tiff.descriptions, tiff.units = bands.names, bands.units
        tiff.scales, tiff.offsets = bands.scales, bands.offsets
        for top in range(0, height, ROWS):
            rows = product.read((0, top, width, bottom := min(top + ROWS, height)))
            tiff.write(rows.transpose(2, 0, 1), window=((top, bottom), (0, width)))
