"""Files that only repeat others: further styles of one set, copies, and pictures of labels."""

import filecmp
import re
from collections import defaultdict
from contextlib import suppress
from pathlib import Path

from mmorbit.data.findings import Findings
from mmorbit.data.naming import folded
from mmorbit.io.readers import IMAGE_SUFFIXES
from mmorbit.output_folder import LEDGER

# Each style's own parts, in the official SSDD download. Its other files repeat these.
STYLES = {
    'voc_style': re.compile(r'(Annotations|JPEGImages|ImageSets)/'),
    'coco_style': re.compile(r'(annotations|images)/(?!test_(in|off)shore)'),
}
VARIANTS = ('BBox_RBox_PSeg_SSDD', 'BBox_SSDD', 'RBox_SSDD', 'PSeg_SSDD')  # the fullest first
DRAWINGS = re.compile(r'.*(visuali[sz]ations?|previews?|overlays?|thumbnails?)')
RESULTS = ('pictures', 'review')
ULTRALYTICS_RUNS = re.compile(r'(^|/)runs/(detect|obb|segment|pose)/')


def one_style(
    root: Path, files: list[Path], label_format: str | None, findings: Findings
) -> list[Path]:
    """Of a set that is there in several styles, as SSDD is, only the files of one."""
    styles: dict[Path, dict[Path, str]] = defaultdict(dict)
    for file in files:
        for depth in range(len(root.parts), len(file.parts)):
            if file.parts[depth - 1] in STYLES:
                styles[Path(*file.parts[:depth])][file] = '/'.join(file.parts[depth:])
    styles = {
        style: inside
        for style, inside in styles.items()
        if any('ssdd' in folded(part) for part in style.parts)
        or any('test_inshore' in name for name in inside.values())
    }
    if not styles:
        return files
    chosen = min(
        styles,
        key=lambda style: (
            bool(label_format) and style.name != f'{label_format}_style',
            (*VARIANTS, style.parent.name).index(style.parent.name),
            style.name != 'voc_style',
        ),
    )
    kept = {file for file, name in styles[chosen].items() if STYLES[chosen.name].match(name)}
    if len(styles) > 1:
        message = f'is read, of {len(styles)} styles of one set; give a folder within for another'
        findings.warn('several styles', chosen, message)
    repeats = set().union(*styles.values()) - kept
    return [file for file in files if file not in repeats]


def without_drawings(root: Path, files: list[Path]) -> list[Path]:
    """Leaves out the pictures with labels or detections drawn on, which tools write."""
    drawn, results = set(), set()
    for folder in {file.parent for file in files} - {root}:
        inside = folder.relative_to(root)
        if any(DRAWINGS.fullmatch(folded(name)) for name in inside.parts):
            drawn.add(folder)
        ours = folder.name in RESULTS and (folder.parent / LEDGER).exists()
        if ours or ULTRALYTICS_RUNS.search(f'{inside.as_posix()}/'):
            results.add(folder)
    files = [file for file in files if file.parent not in results]
    pictures = [file for file in files if file.suffix.lower() in IMAGE_SUFFIXES]
    stems = {file.stem for file in pictures if file.parent not in drawn}
    drawings = {file for file in pictures if file.parent in drawn and file.stem in stems}
    return [file for file in files if file not in drawings]


def originals_of(images: list[Path]) -> dict[Path, Path]:
    """For each copy in a folder such as JPEGImages_test, its original in JPEGImages."""
    known, originals = set(images), {}
    for image in images:
        name = image.parent.name
        for cut in re.finditer(r'(?<=.)[_-]', name):
            original = image.parent.with_name(name[: cut.start()]) / image.name
            with suppress(OSError):  # it is reported when the image is read
                if original in known and filecmp.cmp(original, image, shallow=False):
                    originals[image] = original
                    break
    return originals
