"""One reader for each label format, and telling which of them a folder needs."""

from collections import defaultdict
from pathlib import Path

from mmorbit.data.files import read_json, read_lines
from mmorbit.data.folder import Folder, LabelOptions, split_named
from mmorbit.data.formats import coco, dota, geojson, labelme, masks, voc, yolo
from mmorbit.errors import MMOrbitError
from mmorbit.structures import Claim

READERS = {
    'coco': coco.read,
    'voc': voc.read,
    'yolo': yolo.read,
    'labelme': labelme.read,
    'dota': dota.read,
    'masks': masks.read,
    'geojson': geojson.read,
}
JSON_KEYS = {'images': 'coco', 'shapes': 'labelme', 'features': 'geojson', 'geometry': 'geojson'}


def read_labels(folder: Folder, options: LabelOptions) -> tuple[str, list[Claim]]:
    """Return the folder's format and what its label files say."""
    files = _files_by_format(folder)
    if not options.format and len(files) > 1:
        examples = ', '.join(f'{name} ({paths[0].name})' for name, paths in files.items())
        raise MMOrbitError(
            f'{folder.root} has several kinds of labels: {examples}. Pick one with --labels.'
        )
    if folder.masks:  # other formats often come with masks made from them
        files['masks'] = folder.masks
    name = options.format or next(iter(files), '')
    if name not in files:
        if errors := folder.findings.errors:
            raise MMOrbitError(f'{errors[0].file}: {errors[0].message}')
        raise MMOrbitError(
            f'No {name or "readable"} labels under {folder.root}. '
            f'The formats are: {", ".join(READERS)}.'
        )
    return name, list(READERS[name](folder, files[name], options))


def _files_by_format(folder: Folder) -> dict[str, list[Path]]:
    files = defaultdict(list)
    for path in folder.with_suffix('.json', '.geojson'):
        with folder.findings.reading(path):
            content = read_json(path)
            keys = content if isinstance(content, dict) else ()
            if kind := next((kind for key, kind in JSON_KEYS.items() if key in keys), None):
                files[kind].append(path)
    if xml := [path for path in folder.with_suffix('.xml') if voc.is_annotation(path)]:
        files['voc'] = xml
    texts = [path for path in folder.with_suffix('.txt') if _is_label_text(folder, path)]
    if texts:
        files[_text_format(folder, texts)] = texts
    return dict(files)


def _is_label_text(folder: Folder, path: Path) -> bool:
    if folder.matches(path, path.stem):
        return True
    is_list = path.name.lower() in yolo.NAME_LISTS or split_named(path.stem) == path.stem.lower()
    in_labels = any(name.startswith('label') for name in folder.folders_of(path))
    return in_labels and not is_list


def _text_format(folder: Folder, texts: list[Path]) -> str:
    for path in texts:
        try:
            for _, line in read_lines(path):
                return 'dota' if dota.could_be(line) else 'yolo'
        except ValueError, OSError:
            continue  # its reader will report it
    return 'yolo'
