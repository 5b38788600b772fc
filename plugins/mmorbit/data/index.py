"""A user's folder as a checked set of labelled images. Nothing here loads torch."""

import functools
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field, replace
from itertools import chain, permutations
from pathlib import Path

from mmorbit.data.classes import unify_classes
from mmorbit.data.findings import Findings
from mmorbit.data.folder import Folder, LabelOptions, walk
from mmorbit.data.folds import hold_out_fold
from mmorbit.data.formats import read_labels
from mmorbit.data.leaks import leave_out_leaks
from mmorbit.data.mstar_layout import chip_files, looks_like_mstar
from mmorbit.data.naming import SPLIT_WORD, folded, split_named
from mmorbit.data.own_splits import assign_own_splits
from mmorbit.data.probe import Probe, probe_image
from mmorbit.data.reconcile import reconcile
from mmorbit.data.unlabelled import settle_unlabelled
from mmorbit.data.validation import carve_validation
from mmorbit.errors import MMOrbitError
from mmorbit.storage import fingerprint
from mmorbit.structures import Claim, LabelledImage

THREADS = 4


@dataclass(frozen=True)
class DataSource:
    """A folder, any `others` to join to it, and what their user has said about them."""

    root: Path
    labels: LabelOptions
    negatives: Path | None = None
    units: str | None = None
    band: str | None = None
    others: tuple[Path, ...] = ()

    def index(self) -> DatasetIndex:
        return cached_index(self.root, self.labels, self.negatives, self.others)


@dataclass(frozen=True)
class DatasetIndex:
    """`own_splits` are those that the folders state; `probes` are by file name."""

    roots: tuple[Path, ...]
    format: str
    classes: tuple[str, ...]
    images: list[LabelledImage]
    own_splits: frozenset[str]
    findings: Findings
    probes: dict[str, Probe] = field(repr=False)

    @property
    def root(self) -> Path:
        return self.roots[0]

    def split(self, name: str) -> list[LabelledImage]:
        return [image for image in self.images if name in (image.split, 'all')]

    def test_split(self, trained_on: bool) -> str:
        """Its test images; else its validation images; else, if the model never saw it, all."""
        if self.split('test'):
            return 'test'
        return 'val' if trained_on or 'val' in self.own_splits else 'all'

    def raise_errors(self) -> None:
        if errors := self.findings.errors:
            more = f' (mmorbit check lists {len(errors) - 1} more)' if errors[1:] else ''
            raise MMOrbitError(f'{errors[0].file}: {errors[0].message}{more}')


def cached_index(
    root: Path, options: LabelOptions, negatives: Path | None = None, others: Sequence[Path] = ()
) -> DatasetIndex:
    """A run asks once for each split; the work is repeated only if a file has changed."""
    tops = filter(None, (root, negatives, *others))
    stamp = hash(tuple(fingerprint(path) for top in tops for path in walk(top) if path.exists()))
    roots = tuple(top.resolve() for top in (root, *others))
    index = _index_as_of(stamp, roots, options, negatives and negatives.resolve())
    return replace(index, findings=Findings(index.findings))


@functools.lru_cache(maxsize=1)
def _index_as_of(
    stamp: int, roots: tuple[Path, ...], options: LabelOptions, negatives: Path | None
) -> DatasetIndex:
    return index_folder(roots[0], options, negatives, roots[1:])


def index_folder(
    root: Path, options: LabelOptions, negatives: Path | None = None, others: Sequence[Path] = ()
) -> DatasetIndex:
    """Read and check everything, and change nothing on disk. The `others` join by class name."""
    findings, roots = Findings(), tuple(dict.fromkeys(top.resolve() for top in (root, *others)))
    for inner, outer in permutations(roots, 2):
        if inner.is_relative_to(outer):
            raise MMOrbitError(f'{inner} lies within {outer}. Give only one of them.')
    extra = _negatives_under(negatives, options) if negatives else []
    formats, claims = zip(
        *(_claims_under(top, options, set(extra), findings, bool(roots[1:])) for top in roots),
        strict=True,
    )
    own_splits = [{claim.split for claim in some} - {''} for some in claims]
    homes = {
        str(claim.image): top for top, some in zip(roots, claims, strict=True) for claim in some
    }
    every = [*chain(*claims), *(Claim(i, i, split='train') for i in extra if str(i) not in homes)]

    paths = list(dict.fromkeys(claim.image for claim in every))
    with ThreadPoolExecutor(THREADS) as pool:
        probes = dict(zip(map(str, paths), pool.map(probe_image, paths), strict=True))
    checked = (reconcile(claim, probes[str(claim.image)], findings) for claim in every)
    images = sorted(filter(None, checked), key=lambda image: (image.file, image.split))
    classes, images = unify_classes(images, findings)
    pooled, images = leave_out_leaks(images, probes, findings), []
    if options.fold:
        pooled = hold_out_fold(pooled, probes, set(map(str, extra)), options.fold)
    # Each set keeps the validation images that it would have alone.
    for top, splits in zip(roots, own_splits, strict=True):
        some = [image for image in pooled if homes.get(image.file, roots[0]) == top]
        if not any(image.split == 'val' for image in some):
            some = carve_validation(some, probes, set(map(str, extra)), findings)
        images += some
        if 'test' in set().union(*own_splits) - splits:
            findings.warn('no test split', top, 'has none, so tests score the other folders only')
    if roots[1:]:
        images = leave_out_leaks(images, probes, findings)
        findings = Findings(dict.fromkeys(findings))
    label_format, stated = ' and '.join(dict.fromkeys(formats)), frozenset().union(*own_splits)
    return DatasetIndex(roots, label_format, classes, images, stated, findings, probes)


def _claims_under(
    root: Path, options: LabelOptions, negatives: set[Path], findings: Findings, joined: bool
) -> tuple[str, list[Claim]]:
    folder = Folder(root, Findings(), options)
    if not options.format and looks_like_mstar(folder.root, chip_files(folder.files)):
        raise MMOrbitError(
            f'{root} holds MSTAR chips. Train on them with sar_fast or ssd_resnet_mstar.'
        )
    label_format, claims = read_labels(folder, options, joined)
    claims = settle_unlabelled(folder, claims, label_format, options, negatives)
    claims = assign_own_splits(folder, claims)
    if joined and SPLIT_WORD.fullmatch(folded(root.name)):  # as in --data train --data test
        claims = [replace(one, split=one.split or split_named(root.name)) for one in claims]
    findings += folder.findings
    return label_format, claims


def _negatives_under(root: Path, options: LabelOptions) -> list[Path]:
    folder = Folder(root.resolve(), Findings(), options)
    if not folder.images:
        raise MMOrbitError(f'No images under {root}. Check the path after --negatives.')
    return [image for image in folder.images if folder.scene_files[image][0] == image]
