"""Decides which rasters each polygon on the map labels. A ship is there on one date only."""

import re
from collections import defaultdict
from collections.abc import Container, Iterable, Iterator
from dataclasses import dataclass
from functools import cache
from itertools import islice, permutations
from pathlib import Path

import numpy as np
import shapely

from mmorbit.data.folder import Folder
from mmorbit.data.ground import have_one_footprint
from mmorbit.data.naming import are_other_times, folded, split_named, time_named, unpolarised
from mmorbit.errors import MMOrbitError
from mmorbit.io.readers import open_product
from mmorbit.io.vectors import Vectors
from mmorbit.ops.outlines import rings_of_shape
from mmorbit.structures import SPLITS, Claim, Target

SAME_TARGET_IOU = 0.5
MAX_NAMESAKES = 4


@dataclass(frozen=True, eq=False)
class Feature:
    """`image` and `day` are what its own properties say, if anything."""

    file: Path
    number: int
    label: str
    shape: shapely.Geometry
    image: Path | None
    day: str


@dataclass(frozen=True)
class Raster:
    time: str
    footprint: np.ndarray


Placed = dict[Path, dict[Feature, Target]]  # by raster


def place_features(folder: Folder, files: dict[Path, list[Feature]]) -> Iterator[Claim]:
    """A file named after a raster labels that one; any other, those near it that have none."""
    placed: Placed = {}
    sources: dict[Path, Path] = {}
    named: dict[Path, list[Feature]] = defaultdict(list)
    shared = {}
    for path, features in files.items():
        with folder.findings.reading(path):
            if not (own := _own_raster(folder, path)):
                shared[path] = [feature for feature in features if not feature.image]
            for image, some in [(own, features)] if own else [(f.image, [f]) for f in features]:
                if image:
                    named[image] += some
                    sources.setdefault(image, path)
    for image, features in named.items():
        with folder.findings.reading(sources[image]):
            placed[image] = _targets_on(image, [_Layer(features)])
    if shared:
        with folder.findings.reading(next(iter(shared))):
            _Sharing(folder, shared, set(named)).place(placed, sources)

    landed = {feature for targets in placed.values() for feature in targets}
    for feature in () if folder.findings.errors else (f for some in files.values() for f in some):
        if feature not in landed:
            day = _day_of(folder, feature) if feature.file in shared else ''
            message = f'feature {feature.number} lies on no image{day and f" of {day}"}; left out'
            folder.findings.warn('box outside image', feature.file, message)
    for image, targets in placed.items():
        with folder.findings.reading(sources[image]):
            _check_one_drawing(folder, image, targets, shared)
            splits = {split_named(one.file.stem) for one in targets if one.file in shared} - {''}
            split = '' if folder.split_of(image) else max(splits, key=SPLITS.index, default='')
            yield Claim(sources[image], image, list(targets.values()), split=split)


class _Layer:
    def __init__(self, features: list[Feature]) -> None:
        self.features = features
        self.vectors = Vectors(np.array([feature.shape for feature in features], object), [])


class _Sharing:
    """Places the files that are named after no raster."""

    def __init__(self, folder: Folder, files: dict[Path, list[Feature]], paired: set[Path]) -> None:
        self.folder, self.files = folder, files
        scenes = [folder.scene_files[image] for image in folder.images]
        unpaired = list(dict.fromkeys(one[0] for one in scenes if paired.isdisjoint(one)))
        self.rasters = {image: raster for image in unpaired if (raster := self._raster(image))}
        if unpaired and not self.rasters and not paired:
            raise _not_georeferenced(unpaired[0])
        holders = {above for image in self.rasters for above in image.parents}
        # A file speaks of the rasters under the nearest folder that has any.
        self.scopes = {p: next((up for up in p.parents if up in holders), p) for p in files}
        self._file_words = set[str]().union(*map(self._words, files))
        self._meant = cache(self._meant_by)

    def place(self, placed: Placed, sources: dict[Path, Path]) -> None:
        grouped: dict[Path, dict[str, list[Feature]]] = defaultdict(lambda: defaultdict(list))
        for path, features in self.files.items():
            for feature in features:
                grouped[self.scopes[path]][_day_of(self.folder, feature)].append(feature)
        layers = {
            scope: {day: _Layer(some) for day, some in days.items()}
            for scope, days in grouped.items()
        }
        found, under = {}, defaultdict(list)
        for image, raster in self.rasters.items():
            nearby = [layers[above] for above in image.parents if above in layers]
            wanted = ('', raster.time[:8]) if raster.time else None
            days = [days[day] for days in nearby for day in wanted or days if day in days]
            found[image] = _targets_on(image, days) if days else {}
            for feature in found[image]:
                under[feature].append(image)

        reached = defaultdict(set)
        for feature, images in under.items():
            for image in self._meant(feature.file, tuple(images)):
                placed.setdefault(image, {})[feature] = found[image][feature]
                sources.setdefault(image, feature.file)
                reached[feature.file].add(image)
        # A survey of many rasters also says that the others are empty. A file for one does not.
        surveys = {
            (self.scopes[path], _day_of(self.folder, feature)): path
            for path, features in self.files.items()
            if len(reached[path]) > 1 or (len(self.files) == 1 and reached[path])
            for feature in features
        }
        for image, raster in self.rasters.items():
            keys = ((above, day) for above in image.parents for day in ('', raster.time[:8]))
            if not found[image] and (survey := next(filter(None, map(surveys.get, keys)), None)):
                placed[image], sources[image] = {}, survey

    def _meant_by(self, file: Path, images: tuple[Path, ...]) -> list[Path]:
        """Of several acquisitions under a feature, the one whose name is most like its file's."""
        likeness = {image: len(self._words(image) & self._words(file)) for image in images}
        best = [image for image in images if likeness[image] == max(likeness.values())]
        for one, other in permutations(best, 2):
            if self._are_rivals(one, other):
                raise MMOrbitError(
                    f'{file.name} could label {one} or {other}, which show one place at other '
                    'times. Rename the label files after their rasters.'
                )
        # Other acquisitions may be framed otherwise, but then another file is named for them.
        return best + [
            one
            for one in images
            if one not in best
            and self._file_words.isdisjoint(self._words(one) - self._words(file))
            and not any(self._are_rivals(one, top) for top in best)
        ]

    def _are_rivals(self, one: Path, other: Path) -> bool:
        first, second = self.rasters[one], self.rasters[other]
        if first.time and second.time:
            return are_other_times(first.time, second.time)
        alike = unpolarised(str(one.with_suffix(''))) == unpolarised(str(other.with_suffix('')))
        return not alike and have_one_footprint(first.footprint, second.footprint)

    def _words(self, path: Path) -> set[str]:
        text = ' '.join([*self.folder.folders_of(path), folded(path.stem)])
        return set(re.findall(r'\d+|[^\W\d_]+', text))

    def _raster(self, image: Path) -> Raster | None:
        try:
            with open_product(image) as product:
                names = (product.acquired or '', *self.folder.folders_of(image), image.stem)
                place = product.georeference
                return Raster(time_named(*names), place.footprint()) if place else None
        except MMOrbitError as error:
            self.folder.findings.warn('unreadable image', image, f'left out. {error}')
            return None


def _own_raster(folder: Folder, path: Path) -> Path | None:
    """Named a.tif for a.geojson or a_ships.geojson. A quick-look a.png may lie beside it."""
    for name in dict.fromkeys([path.stem, re.sub(r'[_. -][^\W\d_]{3,}$', '', path.stem)]):
        found = list(islice(folder.matches(path, name), MAX_NAMESAKES))
        if found[1:]:
            found = [image for image in found if _is_georeferenced(image)] or found[:1]
        if found[1:]:
            raise ValueError(f'{name} could be {found[0]} or {found[1]}; rename one')
        if found:
            return found[0]
    return None


def _is_georeferenced(image: Path) -> bool:
    with open_product(image) as product:
        return bool(product.georeference)


def _day_of(folder: Folder, feature: Feature) -> str:
    return feature.day or time_named(*folder.folders_of(feature.file), feature.file.stem)[:8]


def _targets_on(image: Path, layers: Iterable[_Layer]) -> dict[Feature, Target]:
    targets = {}
    for layer in (layer for layer in layers if layer.features):
        with open_product(image) as product:
            if not (place := product.georeference):
                raise _not_georeferenced(image)
            numbers, shapes = layer.vectors.on(place)
        for number, shape in zip(numbers.tolist(), shapes, strict=True):
            if rings := rings_of_shape(shape):
                feature = layer.features[number]
                targets[feature] = Target.outlined(feature.label, rings)
    return targets


def _check_one_drawing(
    folder: Folder, image: Path, targets: dict[Feature, Target], shared: Container[Path]
) -> None:
    """Files for other classes may label one raster, but not those of other dates, or versions."""
    features = list(targets)
    days = sorted(
        {_day_of(folder, one) for one in features if one.file in shared and not one.image}
    )
    if len(days := [day for day in days if day]) > 1:
        raise ValueError(
            f'labels of {days[0]} and of {days[1]} both lie on {image.name}, which has no date in '
            'its name; rename the label files after their rasters'
        )
    if len({feature.file for feature in features}) > 1:
        boxes = shapely.box(*np.array([target.box for target in targets.values()]).T)
        for a, b in shapely.STRtree(boxes).query(boxes).T:
            if features[a].file == features[b].file:
                continue
            one, other = (shapely.make_valid(features[number].shape) for number in (a, b))
            if (one & other).area > SAME_TARGET_IOU * (one | other).area:
                raise ValueError(
                    f'{features[a].file} and {features[b].file} label the same target in '
                    f'{image.name}; keep one, or rename each after its raster'
                )


def _not_georeferenced(image: Path) -> MMOrbitError:
    return MMOrbitError(f'{image} is not georeferenced, so labels on a map cannot be placed on it.')
