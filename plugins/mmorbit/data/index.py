"""A user's folder as a checked set of labelled images. Nothing here loads torch."""

import functools
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field, replace
from pathlib import Path

from mmorbit.data.classes import unify_classes
from mmorbit.data.findings import Findings
from mmorbit.data.folder import Folder, LabelOptions, walk
from mmorbit.data.formats import read_labels
from mmorbit.data.leaks import leave_out_leaks
from mmorbit.data.mstar_layout import chip_files, looks_like_mstar
from mmorbit.data.own_splits import assign_own_splits
from mmorbit.data.probe import Probe, probe_image
from mmorbit.data.reconcile import reconcile
from mmorbit.data.validation import carve_validation
from mmorbit.errors import MMOrbitError
from mmorbit.storage import fingerprint
from mmorbit.structures import Claim, LabelledImage

THREADS = 4


@dataclass(frozen=True)
class DataSource:
    """A folder, and what its user has said about it."""

    root: Path
    labels: LabelOptions
    negatives: Path | None = None
    units: str | None = None
    band: str | None = None


@dataclass(frozen=True)
class DatasetIndex:
    """`own_splits` are those that the folder states; `probes` are by file name."""

    root: Path
    format: str
    classes: tuple[str, ...]
    images: list[LabelledImage]
    own_splits: frozenset[str]
    findings: Findings
    probes: dict[str, Probe] = field(repr=False)

    def split(self, name: str) -> list[LabelledImage]:
        return [image for image in self.images if name in (image.split, 'all')]

    def raise_errors(self) -> None:
        if errors := self.findings.errors:
            more = f' (mmorbit check lists {len(errors) - 1} more)' if errors[1:] else ''
            raise MMOrbitError(f'{errors[0].file}: {errors[0].message}{more}')


def cached_index(root: Path, options: LabelOptions, negatives: Path | None = None) -> DatasetIndex:
    """A run asks once for each split; the work is repeated only if a file has changed."""
    files = [path for top in (root, negatives) if top for path in walk(top) if path.exists()]
    stamp = hash(tuple(map(fingerprint, files)))
    index = _index_as_of(stamp, root.resolve(), options, negatives and negatives.resolve())
    return replace(index, findings=Findings(index.findings))


@functools.lru_cache(maxsize=1)
def _index_as_of(
    stamp: int, root: Path, options: LabelOptions, negatives: Path | None
) -> DatasetIndex:
    return index_folder(root, options, negatives)


def index_folder(root: Path, options: LabelOptions, negatives: Path | None = None) -> DatasetIndex:
    """Read and check everything, and change nothing on disk."""
    findings = Findings()
    folder = Folder(root.resolve(), findings)
    if not options.format and looks_like_mstar(folder.root, chip_files(folder.files)):
        raise MMOrbitError(
            f'{root} holds MSTAR chips. Train on them with sar_fast or ssd_resnet_mstar.'
        )
    label_format, claims = read_labels(folder, options)
    extra = Folder(negatives.resolve(), findings).images if negatives else []
    if negatives and not extra:
        raise MMOrbitError(f'No images under {negatives}. Check the path after --negatives.')
    claims += _unlabelled(folder, claims, label_format, extra)
    claims = assign_own_splits(folder, claims)
    own_splits = frozenset(claim.split for claim in claims if claim.split)
    claims += _negative_claims(extra, claims)

    paths = list(dict.fromkeys(claim.image for claim in claims))
    with ThreadPoolExecutor(THREADS) as pool:
        probes = dict(zip(map(str, paths), pool.map(probe_image, paths), strict=True))
    checked = (reconcile(claim, probes[str(claim.image)], findings) for claim in claims)
    images = sorted(filter(None, checked), key=lambda image: (image.file, image.split))
    classes, images = unify_classes(images, findings)
    images = leave_out_leaks(images, probes, findings)
    if not any(image.split == 'val' for image in images):
        images = carve_validation(images, probes, set(map(str, extra)), findings)
    return DatasetIndex(folder.root, label_format, classes, images, own_splits, findings, probes)


def _unlabelled(
    folder: Folder, claims: list[Claim], label_format: str, negatives: list[Path]
) -> list[Claim]:
    """Among labelled images, one with no label file is empty. Elsewhere it is simply unlabelled."""
    beside = {claim.image.parent: claim for claim in claims} if label_format != 'coco' else {}
    empty = []
    known = {claim.image for claim in claims}.union(negatives)
    for image in () if folder.findings.errors else folder.images:
        if image in known:
            continue
        if neighbour := beside.get(image.parent):
            folder.findings.warn('no label file', image, 'kept as an image without targets')
            empty.append(Claim(image, image, split=neighbour.split))
        else:
            message = 'left out; pass images that have no targets with --negatives'
            folder.findings.warn('unlabelled image', image, message)
    return empty


def _negative_claims(negatives: list[Path], claims: list[Claim]) -> list[Claim]:
    labelled = {claim.image for claim in claims}
    return [Claim(image, image, split='train') for image in negatives if image not in labelled]
