"""What the names of files tell: which belong to one acquisition, and which of those to read."""

import re
from collections import defaultdict
from collections.abc import Iterable
from contextlib import suppress
from datetime import datetime
from pathlib import Path, PurePath

CO_POLARISED, CROSS_POLARISED = frozenset({'vv', 'hh'}), frozenset({'vh', 'hv'})
POLARISATION = re.compile(r'(?<![a-z])[vh]{2}(?![a-z])')
# Sentinel-1 gives each polarisation's file a number of its own.
FILE_NUMBER = re.compile(r'^(s1.-.*)-\d{3}(?=(-cog)?\.tiff$)')
START_TIME = re.compile(r'(?<!\d)\d{8}t\d{6}(?!\d)|^capella_.*?_(\d{14})|^([\d-]{19})_umbra')
HYP3 = r's1._.._\d{8}t\d{6}_..._rtc\d+_._[gs](?P<scale>[pad])...._....'
HYP3_UNITS = {'p': 'intensity', 'a': 'amplitude', 'd': 'decibels'}
# Whole names, so that the tiles which someone has cut from a product stay scenes of their own.
MAKERS_NAME = re.compile(
    HYP3 + r'(_([vh]{2}|rgb|area|dem|inc_map|ls_map))?'
    r'|capella_[a-z\d]+_[a-z]+_[a-z]+_[vh]{2}_\d{14}_\d{14}(_preview|_thumb)?'
    r'|\d{4}(-\d\d){5}_umbra-\d+([_-](gec|sidd|sicd|csi|mm|preview|thumb|thumbnail))*'
    r'|iceye_\w+_\d{8}t\d{6}(z_\d+_x\d+_[a-z\d]+_[a-z]+)?(_quicklook|_thumbnail)?'
)
# The best for finding targets comes first: multi-looked and on the map, then complex, then colour.
FORMS = ('geo', 'grd', 'gec', 'sidd', 'mm', 'sicd', 'slc', 'cpx', 'csi', 'vid')
PREVIEWS = r'preview|thumb|thumbnail|quick-?look|browse|logo'
SIDE_PRODUCT = re.compile(rf'{PREVIEWS}|qlk|thm|rgb|area|dem|inc|ls|map')
PREVIEW_OF = re.compile(rf'(?:(.+)[ ._-])?(?:{PREVIEWS})')


def time_in(name: str) -> str | None:
    """The start time in a name such as Sentinel-1's, which gives it in UTC."""
    if stamp := START_TIME.search(name.lower()):
        digits = re.sub(r'\D', '', stamp[stamp.lastindex or 0])
        with suppress(ValueError):
            return datetime.strptime(digits, '%Y%m%d%H%M%S').isoformat() + 'Z'
    return None


def units_in(stem: str) -> str | None:
    named = re.fullmatch(HYP3 + '_[vh]{2}', stem.lower())
    return named and HYP3_UNITS[named['scale']]


def polarisations_in(name: str) -> frozenset[str]:
    return frozenset(POLARISATION.findall(name.lower()))


def product_name(path: PurePath) -> str:
    """The same for a product's zip, its folder and, where they bear it, its files."""
    name = path.name.lower()
    hyp3 = re.match(HYP3, name)
    return hyp3[0] if hyp3 else re.sub(r'(\.safe)?(\.zip|\.tiff?|\.ni?tf)?$', '', name, count=1)


def has_makers_name(path: PurePath) -> bool:
    return bool(MAKERS_NAME.fullmatch(path.stem.lower()))


def is_side_product(path: PurePath) -> bool:
    """A preview, a logo, or a map that comes with a product, such as of heights."""
    if has_makers_name(path):
        return any(map(SIDE_PRODUCT.fullmatch, _words(path)))
    return bool(re.fullmatch(PREVIEWS, path.stem.lower()))


def acquisitions(paths: Iterable[Path], band: str | None) -> list[list[Path]]:
    """The files of each, led by the one to read: of `band`'s polarisation, or co-polarised."""
    keys = {path: _acquisition(path) for path in paths}
    by_stem = {(path.absolute().parent, path.stem.lower()): key for path, key in keys.items()}
    members, previews = defaultdict(list), set()
    for path, key in keys.items():
        shown = PREVIEW_OF.fullmatch(path.stem.lower())
        if shown and (original := by_stem.get((path.absolute().parent, shown[1]))):
            key = original
            previews.add(path)
        members[key].append(path)
    wanted = polarisations_in(band or '') or CO_POLARISED

    def rank(path: Path) -> tuple[bool, bool, int, bool]:
        words = _words(path) if has_makers_name(path) else []
        return (
            path in previews or is_side_product(path),
            not polarisations_in(path.name) & wanted,
            max((FORMS.index(word) for word in words if word in FORMS), default=0),
            path.suffix.lower() in ('.png', '.jpg', '.jpeg'),
        )

    groups = []
    for files in members.values():
        best, *rest = sorted(files, key=rank) if files[1:] else files
        # An acquisition has each form once, so another like the best is another scene.
        alike = dict.fromkeys(
            path
            for path in rest
            if (rank(path), polarisations_in(path.name))
            == (rank(best), polarisations_in(best.name))
        )
        groups += [[best, *(path for path in rest if path not in alike)], *([one] for one in alike)]
    return groups


def _acquisition(path: Path) -> tuple[object, ...]:
    """A maker's name is unique in the world, and any other only in its folder."""
    if not has_makers_name(path):
        name = POLARISATION.sub('*', FILE_NUMBER.sub(r'\1', path.name.lower()))
        return path.absolute().parent, name
    return tuple(
        word
        for word in _words(path)
        if not (word in FORMS or SIDE_PRODUCT.fullmatch(word) or POLARISATION.fullmatch(word))
    )


def _words(path: PurePath) -> list[str]:
    return re.split('[_-]', path.stem.lower())
