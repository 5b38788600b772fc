"""Writes one set of labels in each format, from the formats' descriptions and not our readers.

A set is a list of `Picture`s, whose shapes are (class name, [(x, y), ...]) polygons.
"""

import json
import shutil
from pathlib import Path
from typing import NamedTuple
from xml.sax.saxutils import escape

import numpy as np
import rasterio
from PIL import Image, ImageDraw
from pycocotools import mask as runs
from rasterio.control import GroundControlPoint
from rasterio.warp import transform


class Picture(NamedTuple):
    path: Path
    size: tuple[int, int]
    split: str
    shapes: list


def random_set(folder, seed, count=14, names=('boat', 'oil rig', 'épave')):
    """Bright blocks on noise, each in its own quarter of an image. Some images have none."""
    rng, pictures = np.random.default_rng(seed), []
    folder.mkdir(parents=True, exist_ok=True)
    for number in range(count):
        width, height = rng.integers(60, 100, 2).tolist()
        pixels, shapes = rng.rayleigh(12, (height, width)).astype(np.uint8), []
        for quarter in range(number % 5):
            x1, y1 = (rng.integers(1, 8, 2) + np.multiply(divmod(quarter, 2), 30)).tolist()
            x2, y2 = (rng.integers(10, 22, 2) + np.array([x1, y1])).tolist()
            pixels[y1:y2, x1:x2] = 200
            shapes.append((names[(number + quarter) % len(names)], corners((x1, y1, x2, y2))))
        Image.fromarray(pixels).save(path := folder / f'scène {number}.png')
        pictures.append(Picture(path, (width, height), 'train' if number % 4 else 'test', shapes))
    return pictures


def corners(box):
    x1, y1, x2, y2 = box
    return [(x1, y1), (x2, y1), (x2, y2), (x1, y2)]


def bounds(points):
    return (*np.min(points, axis=0).tolist(), *np.max(points, axis=0).tolist())


def names_in(pictures):
    """In reverse order, so that a reader which goes by number is caught."""
    return sorted({name for picture in pictures for name, _ in picture.shapes}, reverse=True)


def put(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text, encoding='utf-8')


def copy_image(picture, folder):
    folder.mkdir(parents=True, exist_ok=True)
    shutil.copyfile(picture.path, folder / picture.path.name)


def painted(picture, values):
    """Each shape's pixels in its value, reaching exactly to the shape's bounds."""
    canvas = Image.new('L', picture.size)
    pen = ImageDraw.Draw(canvas)
    inner = [np.minimum(p, np.max(p, axis=0) - 1).tolist() for _, p in picture.shapes]
    for draw in (pen.polygon, pen.point):  # corners last, where moored ships overlap
        for points, value in zip(inner, values, strict=True):
            draw([tuple(point) for point in points], value)
    return canvas


def coco(root, pictures, form='polygons'):
    for offset, split in enumerate(('train', 'test')):
        ids = {name: 7 * (n + 1) + offset for n, name in enumerate(names_in(pictures))}
        images, annotations = [], []
        for number, picture in enumerate(p for p in pictures if p.split == split):
            copy_image(picture, root / f'{split}2021')
            width, height = picture.size
            images.append(
                dict(id=3 * number, file_name=picture.path.name, width=width, height=height)
            )
            for name, points in picture.shapes:
                x1, y1, x2, y2 = bounds(points)
                entry = dict(id=len(annotations), image_id=3 * number, category_id=ids[name])
                if form == 'polygons':
                    entry.update(
                        bbox=[x1, y1, x2 - x1, y2 - y1], segmentation=[np.ravel(points).tolist()]
                    )
                else:
                    pixels = painted(picture._replace(shapes=[(name, points)]), [1])
                    encoded = runs.encode(np.asfortranarray(pixels))
                    entry.update(segmentation={**encoded, 'counts': encoded['counts'].decode()})
                annotations.append(entry)
        categories = [dict(id=number, name=name) for name, number in ids.items()]
        content = dict(images=images, annotations=annotations, categories=categories)
        put(root / f'annotations/instances_{split}2021.json', json.dumps(content, indent=1))


def voc(root, pictures):
    for picture in pictures:
        copy_image(picture, root / 'JPEGImages')
        objects = ''.join(
            '<object><name>{}</name><bndbox><xmin>{}</xmin><ymin>{}</ymin><xmax>{}</xmax>'
            '<ymax>{}</ymax></bndbox></object>\n'.format(escape(name), *bounds(points))
            for name, points in picture.shapes
        )
        size = '<size><width>{}</width><height>{}</height></size>'.format(*picture.size)
        head = f'<?xml version="1.0"?>\n<annotation><filename>{picture.path.name}</filename>\n'
        put(
            root / f'Annotations/{picture.path.stem}.xml', f'{head}{size}\n{objects}</annotation>\n'
        )
    for split in ('train', 'test'):
        stems = [picture.path.stem for picture in pictures if picture.split == split]
        put(root / f'ImageSets/Main/{split}.txt', '\n'.join(stems))


def cvat(root, pictures):
    entries = []
    for picture in pictures:
        copy_image(picture, root / 'images')
        shapes = ''.join(
            '<polygon label="{}" points="{}"/>\n'.format(
                escape(name), ';'.join(f'{x},{y}' for x, y in points)
            )
            for name, points in picture.shapes
        )
        size = 'width="{}" height="{}"'.format(*picture.size)
        head = f'<image name="{picture.path.name}" subset="{picture.split.title()}" {size}>'
        entries.append(f'{head}\n{shapes}</image>\n')
    put(root / 'annotations.xml', f'<annotations>\n{"".join(entries)}</annotations>\n')


def yolo(root, pictures, form='boxes'):
    names = names_in(pictures)
    put(root / 'data.yaml', f'train: ../train/images\ntest: ../test/images\nnames: {names}\n')
    for picture in pictures:
        copy_image(picture, root / picture.split / 'images')
        lines = []
        for name, points in picture.shapes:
            x1, y1, x2, y2 = bounds(points)
            box = [((x1 + x2) / 2, (y1 + y2) / 2), (x2 - x1, y2 - y1)]
            values = np.divide(box if form == 'boxes' else points, picture.size).ravel()
            lines.append(' '.join([str(names.index(name)), *(f'{value:.6f}' for value in values)]))
        if lines:  # an image with no target has no file
            put(root / picture.split / f'labels/{picture.path.stem}.txt', '\n'.join(lines))


def labelme(root, pictures):
    for picture in pictures:
        copy_image(picture, root / picture.split)
        shapes = [dict(label=n, points=p, shape_type='polygon') for n, p in picture.shapes]
        width, height = picture.size
        content = dict(
            shapes=shapes, imagePath=picture.path.name, imageWidth=width, imageHeight=height
        )
        put(root / picture.split / f'{picture.path.stem}.json', json.dumps(content, indent=1))


def dota(root, pictures):
    for picture in pictures:
        copy_image(picture, root / picture.split / 'images')
        lines = ['imagesource:GF', 'gsd:1.0'] + [
            ' '.join([*map(str, np.ravel(corners(bounds(points)))), name, '0'])
            for name, points in picture.shapes
        ]
        put(root / picture.split / f'labelTxt/{picture.path.stem}.txt', '\n'.join(lines))


def masks(root, pictures):
    """Instance ids if there is one class, and class ids otherwise."""
    names = names_in(pictures)
    put(root / 'classes.txt', '\n'.join(['background', *names]))
    for picture in pictures:
        copy_image(picture, root / 'images' / picture.split)
        classes = [names.index(name) + 1 for name, _ in picture.shapes]
        folder = root / ('masks' if names[1:] else 'instance_masks') / picture.split
        folder.mkdir(parents=True, exist_ok=True)
        values = classes if names[1:] else range(1, len(classes) + 1)
        painted(picture, values).save(folder / f'{picture.path.stem}.png', compress_level=1)


def geojson(root, pictures):
    """Rotated UTM rasters, far enough apart not to overlap, with labels in degrees."""
    for number, picture in enumerate(pictures):
        grid = rasterio.Affine(0.8, 0.6, 400_000, 0.6, -0.8, 1_000_000 + 2000 * number)
        features = []
        for name, points in picture.shapes:
            east, north = rasterio.transform.xy(grid, *np.transpose(points)[::-1], offset='ul')
            ring = np.transpose(transform('EPSG:32631', 'EPSG:4326', east, north)).tolist()
            geometry = dict(type='Polygon', coordinates=[[*ring, ring[0]]])
            features.append(dict(type='Feature', properties={'class': name}, geometry=geometry))
        stem = root / picture.split / picture.path.stem
        content = dict(type='FeatureCollection', features=features)
        put(stem.with_suffix('.geojson'), json.dumps(content, indent=1))
        pixels = np.atleast_3d(Image.open(picture.path)).transpose(2, 0, 1)
        write_raster(stem.with_suffix('.tif'), pixels, crs='EPSG:32631', transform=grid)


def noise(path, size=(64, 64)):
    """A picture that no other path has."""
    path.parent.mkdir(parents=True, exist_ok=True)
    Image.fromarray(_noise_of(path, size)).save(path)
    return path


def _noise_of(path, size):
    return np.random.default_rng(list(str(path).encode())).integers(1, 99, size[::-1], np.uint8)


def utm_raster(path, east=0, by_control_points=False):
    """64 x 64 pixels of 10 m, whose left edge lies `east` pixels along a strip of UTM zone 31."""
    path.parent.mkdir(parents=True, exist_ok=True)
    grid = rasterio.Affine(10, 0, 500_000 + 10 * east, 0, -10, 5e6)
    points = [
        GroundControlPoint(y, x, grid.c + 10 * x, grid.f - 10 * y)
        for x, y in corners((0, 0, 64, 64))
    ]
    place = dict(gcps=points) if by_control_points else dict(transform=grid)
    return write_raster(path, [_noise_of(path, (64, 64))], crs='EPSG:32631', **place)


def on_strip(x, y=10, **properties):
    """A GeoJSON ship of 20 x 8 pixels, whose corner lies at (x, y) of `utm_raster`'s strip."""
    xs, ys = np.transpose(corners((x, y, x + 20, y + 8)))
    ring = np.transpose(transform('EPSG:32631', 'EPSG:4326', 500_000 + 10 * xs, 5e6 - 10 * ys))
    geometry = dict(type='Polygon', coordinates=[[*ring.tolist(), ring[0].tolist()]])
    return dict(type='Feature', geometry=geometry, properties={'class': 'ship'} | properties)


def put_features(path, *features):
    put(path, json.dumps(dict(type='FeatureCollection', features=features)))


def put_voc(path, *objects):
    """By default one ship."""
    box = '<bndbox><xmin>6</xmin><ymin>6</ymin><xmax>26</xmax><ymax>14</ymax></bndbox>'
    listed = ''.join(f'<object>{one}</object>' for one in objects or [f'<name>ship</name>{box}'])
    put(path, f'<annotation>{listed}</annotation>')


def counts(found):
    """The number of targets of each image, by its path in the folder, without its suffix."""
    names = (Path(image.file).relative_to(found.root).with_suffix('') for image in found.images)
    return {str(name): len(one.targets) for name, one in zip(names, found.images, strict=True)}


def only_error(found):
    (error,) = found.findings.errors
    return f'{Path(error.file).name}: {error.message}'


def write_raster(path, bands, names=None, **profile):
    count, height, width = np.shape(bands)
    shape = dict(count=count, height=height, width=width, dtype=np.asarray(bands).dtype)
    with rasterio.open(path, 'w', **shape, **profile) as raster:
        raster.write(np.asarray(bands))
        if names:
            raster.descriptions = names
    return path


WRITERS = {
    'coco': coco,
    'coco runs': lambda root, pictures: coco(root, pictures, 'runs'),
    'voc': voc,
    'cvat': cvat,
    'yolo': yolo,
    'yolo polygons': lambda root, pictures: yolo(root, pictures, 'polygons'),
    'labelme': labelme,
    'dota': dota,
    'masks': masks,
    'geojson': geojson,
}
