"""Pictures of several spacecraft as a COCO set on disk."""

import json
import os
import zlib
from collections.abc import Callable, Iterator, Sequence
from dataclasses import asdict, dataclass

import numpy as np

from mmorbit.errors import MMOrbitError
from mmorbit.ops.rle import target_of_mask
from mmorbit.output_folder import OutputFolder
from mmorbit.progress import tracked
from mmorbit.storage import write_json
from mmorbit.structures import LabelledImage, Target
from mmorbit.synthetic.spacecraft.craft import BODY, Craft
from mmorbit.synthetic.spacecraft.designs import design_craft
from mmorbit.synthetic.spacecraft.photographs import photograph
from mmorbit.synthetic.spacecraft.settings import Settings
from mmorbit.threads import map_ahead

REVISION = 1  # raise it whenever the same settings would give different pictures
RECORDS = '.records'


@dataclass(frozen=True)
class Subject:
    """A spacecraft to photograph. Its `fingerprint` changes whenever what `load` gives would."""

    name: str
    load: Callable[[np.random.Generator], Craft]
    fingerprint: str = ''


@dataclass(frozen=True)
class Shoot:
    views: int
    seed: int
    settings: Settings


def built_in(count: int) -> list[Subject]:
    return [Subject(f'built-in-{number:03}', design_craft) for number in range(count)]


def render_subjects(
    out: OutputFolder, subjects: Sequence[Subject], shoot: Shoot
) -> Iterator[tuple[Subject, list[LabelledImage] | MMOrbitError]]:
    """Each subject with its pictures, or with what is wrong with it. Finished ones are reused."""
    (out.path / RECORDS).mkdir(parents=True, exist_ok=True)

    def attempt(subject: Subject) -> list[LabelledImage] | MMOrbitError:
        try:
            return _render(out, subject, shoot)
        except MMOrbitError as error:
            return error

    outcomes = tracked(map_ahead(attempt, subjects), 'rendering spacecraft', len(subjects))
    yield from zip(subjects, outcomes, strict=True)


def _render(out: OutputFolder, subject: Subject, shoot: Shoot) -> list[LabelledImage]:
    record = out.path / RECORDS / f'{subject.name}.json'
    recipe = repr((REVISION, subject.fingerprint, shoot))
    if record.exists() and (saved := json.loads(record.read_bytes()))['recipe'] == recipe:
        images = [
            LabelledImage(**{**image, 'targets': tuple(Target(**one) for one in image['targets'])})
            for image in saved['images']
        ]
        if all((out.path / image.file).exists() for image in images):
            return images

    rng = np.random.default_rng([shoot.seed, zlib.crc32(os.fsencode(subject.name))])
    craft, images = subject.load(rng), []
    record.unlink(missing_ok=True)
    for view, (picture, parts) in enumerate(photograph(craft, shoot.views, shoot.settings, rng)):
        file = f'images/{subject.name}_{view:02}.jpg'
        with out.writing(out.path / file) as scratch:
            picture.save(scratch, 'JPEG', quality=95, subsampling=0)
        seen = np.unique(parts[parts != BODY])
        targets = tuple(target_of_mask(craft.labels[part - 1], parts == part) for part in seen)
        images.append(LabelledImage(file, *picture.size, targets))
    write_json(record, {'recipe': recipe, 'images': [asdict(image) for image in images]})
    return images
