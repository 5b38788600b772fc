"""Detections as labels for a person to correct."""

import hashlib
import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from mmorbit.data.coco import to_coco
from mmorbit.inference.inputs import DATASET
from mmorbit.inference.sources import Source
from mmorbit.inference.writers.records import Record
from mmorbit.io.gdal import files_of, local_sources, open_with_gdal
from mmorbit.io.readers import open_product
from mmorbit.io.saving import save_as_tiff
from mmorbit.ops.rotated import corners_of_target
from mmorbit.output_folder import OutputFolder
from mmorbit.storage import digest, json_bytes
from mmorbit.structures import LabelledImage, Target


def write_labels(
    out: OutputFolder, label_format: str, records: Mapping[Source, Record], classes: Sequence[str]
) -> list[Path]:
    """Returns the files that were left alone, because someone has changed them."""
    images = {}
    for source, one in records.items():
        name, targets = _place_image(out, source), tuple(map(_target, one['detections']))
        images[name] = LabelledImage(name, one['width'], one['height'], targets)
    if label_format == 'coco':
        files: dict[str, Any] = {'annotations.json': to_coco(list(images.values()), classes)}
    elif label_format == 'labelme':
        files = {f'{Path(name).stem}.json': _labelme(image) for name, image in images.items()}
    else:
        line_of = {'dota': _dota, 'yolo': yolo_line}[label_format]
        files = {
            f'{Path(name).stem}.txt': ''.join(line_of(one, image, classes) for one in image.targets)
            for name, image in images.items()
        } | ({'data.yaml': {'names': list(classes)}} if label_format == 'yolo' else {})
    edited = []
    for name, content in files.items():
        if os.path.lexists(path := out.path / DATASET / name) and not out.wrote(path):
            edited.append(path)
        else:
            out.write(path, content.encode() if isinstance(content, str) else json_bytes(content))
    return edited


def _place_image(out: OutputFolder, source: Source) -> str:
    """A copy, named by its content: a corrected label keeps its image whatever moves or changes."""
    with open_product(source.path, source.band) as product:
        file = product.file or source.path
        linked = out.path / DATASET / f'{source.stem}-{source.tag}{file.suffix}'
        if os.path.exists(linked):  # from before there were copies, and its labels may be corrected
            return linked.name
        virtual = (suffix := file.suffix.lower()) in ('.vrt', '.dim')
        parts = local_sources(file) if suffix == '.vrt' else files_of(file) if virtual else [file]
        content = ''.join(map(digest, parts))
        tag = hashlib.sha256(content.encode()).hexdigest()[:8]
        path = linked.with_name(f'{source.stem}-{tag}{".tif" if virtual else file.suffix}')
        if not os.path.lexists(path):
            with out.writing(path) as scratch:
                if suffix == '.dim':
                    save_as_tiff(product, scratch)
                elif virtual:
                    _flatten(file, scratch)
                else:
                    file.copy(scratch)
    return path.name


def _flatten(vrt: Path, tiff: Path) -> None:
    from rasterio.shutil import copy

    with open_with_gdal(vrt) as dataset:
        copy(dataset, tiff, driver='GTiff', tiled=True, bigtiff='if_safer')


def _target(entry: dict[str, Any]) -> Target:
    x, y, width, height = entry['bbox']
    rings = [entry['corners']] if 'corners' in entry else entry.get('outline', ())
    return Target(entry['label'], (x, y, x + width, y + height), tuple(map(tuple, rings)))


def _dota(target: Target, image: LabelledImage, classes: Sequence[str]) -> str:
    corners = ' '.join(f'{value:.2f}' for value in corners_of_target(target))
    return f'{corners} {"-".join(target.label.split())} 0\n'


def yolo_line(target: Target, image: LabelledImage, classes: Sequence[str]) -> str:
    """A polygon, which for a rotated box is the OBB format, or else a box's centre and size."""
    first, last = np.reshape(target.box, (2, 2))
    points = np.concatenate(target.outline or [(first + last) / 2, last - first]).reshape(-1, 2)
    fractions = (points / (image.width, image.height)).clip(0, 1).ravel()
    return ' '.join([str(classes.index(target.label)), *(f'{one:.7f}' for one in fractions)]) + '\n'


def _labelme(image: LabelledImage) -> dict[str, Any]:
    shapes = [
        {
            'label': target.label,
            'points': np.reshape(points, (-1, 2)).tolist(),
            'group_id': number if len(target.outline) > 1 else None,
            'shape_type': 'polygon' if target.outline else 'rectangle',
            'flags': {},
        }
        for number, target in enumerate(image.targets)
        for points in target.outline or [target.box]
    ]
    return {
        'version': '5.0.0',
        'flags': {},
        'shapes': shapes,
        'imagePath': image.file,
        'imageData': None,
        'imageHeight': image.height,
        'imageWidth': image.width,
    }
