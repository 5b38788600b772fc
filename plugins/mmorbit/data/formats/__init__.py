"""One reader for each label format, and telling which of them a folder needs."""

from collections import defaultdict
from contextlib import suppress
from pathlib import Path
from typing import Any

from mmorbit.data.class_lists import NAME_LISTS
from mmorbit.data.files import read_json, read_lines, xml_root_tag
from mmorbit.data.folder import Folder, LabelOptions
from mmorbit.data.formats import coco, cvat, dota, labelme, masks, vectors, voc, yolo
from mmorbit.errors import MMOrbitError
from mmorbit.structures import Claim

READERS = {
    'coco': coco.read,
    'voc': voc.read,
    'cvat': cvat.read,
    'yolo': yolo.read,
    'labelme': labelme.read,
    'dota': dota.read,
    'masks': masks.read,
    'geojson': vectors.read,
    'shapefile': vectors.read,
    'geopackage': vectors.read,
}
JSON_KEYS = {'images': 'coco', 'shapes': 'labelme', 'features': 'geojson'}
XML_ROOTS = {'annotation': 'voc', 'annotations': 'cvat', '': 'voc'}  # a broken file gets reported
GIS_SUFFIXES = {'shapefile': '.shp', 'geopackage': '.gpkg'}


def read_labels(folder: Folder, options: LabelOptions, joined: bool) -> tuple[str, list[Claim]]:
    """The folder's format and what its label files say.

    Of folders that are `joined`, only those that have the wanted format are held to it.
    """
    files = _files_by_format(folder)
    main = list(files)
    # These often lie beside other labels: masks made from them, and layers of a map.
    files['masks'] = folder.masks
    for kind, suffix in GIS_SUFFIXES.items():
        files[kind] = [path for path in folder.with_suffix(suffix) if not vectors.is_area(path)]
    present = [kind for kind in files if files[kind]]
    name = options.format if options.format in present or not joined else None
    rivals = main or (['masks'] if folder.masks else present)
    if not name and len(rivals) > 1:
        examples = ', '.join(f'{kind} ({files[kind][0].name})' for kind in rivals)
        raise MMOrbitError(
            f'{folder.root} has several kinds of labels: {examples}. Pick one with --labels.'
        )
    for kind in () if name else sorted(GIS_SUFFIXES.keys() & set(present) - set(rivals)):
        folder.findings.warn('not labels', files[kind][0], f'left out; --labels {kind} reads it')
    name = name or next(iter(rivals), '')
    if name not in present:
        if errors := folder.findings.errors:
            raise MMOrbitError(f'{errors[0].file}: {errors[0].message}')
        raise MMOrbitError(
            f'No {name or "readable"} labels under {folder.root}. '
            f'The formats are: {", ".join(READERS)}.'
        )
    return name, list(READERS[name](folder, files[name], options))


def _files_by_format(folder: Folder) -> dict[str, list[Path]]:
    files, others = defaultdict(list), {}
    for path in folder.with_suffix('.json', '.geojson'):
        with folder.findings.reading(path):
            kind = _json_format(content := read_json(path))
            if kind == 'geojson' and (other := vectors.other_content(path, content)):
                others[path] = other
            elif kind:
                files[kind].append(path)
    for path in folder.with_suffix('.xml'):  # rasters come with XML of their own
        with folder.findings.reading(path):
            if not path.name.endswith('.aux.xml') and (kind := XML_ROOTS.get(xml_root_tag(path))):
                files[kind].append(path)
    if texts := [path for path in folder.with_suffix('.txt') if _is_label_text(folder, path)]:
        files[_text_format(texts)] = texts
    # With no other labels, detections are there because someone has corrected them.
    if not files and not folder.masks and not folder.with_suffix(*GIS_SUFFIXES.values()):
        files['geojson'] = [path for path in others if others[path] == vectors.DETECTIONS]
    for path in sorted(others.keys() - set(files.get('geojson', ()))):
        folder.findings.warn('not labels', path, f'holds {others[path]}; left out')
    return {kind: paths for kind, paths in files.items() if paths}


def _json_format(content: Any) -> str | None:
    if not isinstance(content, dict):
        return None
    # A summary has the same keys, for counts and descriptions.
    annotated = isinstance(content.get('annotations'), list)
    lists = {key for key, value in content.items() if annotated or isinstance(value, list | None)}
    kind = next((kind for key, kind in JSON_KEYS.items() if key in lists), None)
    kind = kind or ('geojson' if content.get('type') == 'Feature' else None)
    if kind == 'geojson' and any('stac_version' in one for one in vectors.features_of(content)):
        return None  # a catalogue's record of an image
    return kind


def _is_label_text(folder: Folder, path: Path) -> bool:
    if folder.has_image(path.stem):
        return True
    in_labels = any(name.startswith('label') for name in folder.folders_of(path))
    if not in_labels or path.name.lower() in NAME_LISTS:
        return False
    line = _first_line(path)  # its image may be missing; lists of images lie here too
    return not line or dota.could_be(line) or yolo.could_be(line)


def _text_format(texts: list[Path]) -> str:
    line = next(filter(None, map(_first_line, texts)), '')
    return 'dota' if dota.could_be(line) and not yolo.could_be(line) else 'yolo'


def _first_line(path: Path) -> str:
    with suppress(ValueError, OSError):  # its reader will report it
        return next((line for _, line in read_lines(path)), '')
    return ''
