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
from mmorbit.synthetic.spacecraft.craft import UNLABELLED, Craft
from mmorbit.synthetic.spacecraft.designs import design_craft
from mmorbit.synthetic.spacecraft.designs.varied import design_varied
from mmorbit.synthetic.spacecraft.kinds import BODY
from mmorbit.synthetic.spacecraft.photographs import photograph
from mmorbit.synthetic.spacecraft.poses import PoseWriter
from mmorbit.synthetic.spacecraft.settings import Settings, WideSettings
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


def built_in(count: int, paper: bool = True) -> list[Subject]:
    design = design_craft if paper else design_varied
    return [Subject(f'built-in-{number:03}', design) for number in range(count)]


def render_subjects(
    out: OutputFolder, subjects: Sequence[Subject], shoot: Shoot, poses: bool = False
) -> Iterator[tuple[Subject, list[LabelledImage] | MMOrbitError]]:
    """Each subject with its pictures, or with what is wrong with it. Finished ones are reused."""
    (out.path / RECORDS).mkdir(parents=True, exist_ok=True)

    def attempt(subject: Subject) -> list[LabelledImage] | MMOrbitError:
        try:
            return _render(out, subject, shoot, poses)
        except MMOrbitError as error:
            return error

    outcomes = tracked(map_ahead(attempt, subjects), 'rendering spacecraft', len(subjects))
    yield from zip(subjects, outcomes, strict=True)


def _render(out: OutputFolder, subject: Subject, shoot: Shoot, poses: bool) -> list[LabelledImage]:
    record = out.path / RECORDS / f'{subject.name}.json'
    recipe = repr((REVISION, subject.fingerprint, shoot, poses))
    if record.exists() and (saved := json.loads(record.read_bytes()))['recipe'] == recipe:
        images = [
            LabelledImage(**{**image, 'targets': tuple(Target(**one) for one in image['targets'])})
            for image in saved['images']
        ]
        if all((out.path / image.file).exists() for image in images):
            return images

    rng = np.random.default_rng([shoot.seed, zlib.crc32(os.fsencode(subject.name))])
    craft, images = subject.load(rng), []
    if isinstance(shoot.settings, WideSettings):
        craft.add_part(BODY, craft.parts == UNLABELLED)
    record.unlink(missing_ok=True)
    writer = PoseWriter(out, subject.name, craft) if poses else None
    for view, taken in enumerate(photograph(craft, shoot.views, shoot.settings, rng)):
        picture, parts = taken.picture, taken.parts
        file = f'images/{subject.name}_{view:02}.jpg'
        with out.writing(out.path / file) as scratch:
            picture.save(scratch, 'JPEG', quality=95, subsampling=0)
        if writer:
            writer.add(taken, out.path / file)
        seen = np.unique(parts[parts != UNLABELLED])
        targets = tuple(target_of_mask(craft.labels[part - 1], parts == part) for part in seen)
        images.append(LabelledImage(file, *picture.size, targets))
    if writer:
        writer.finish()
    write_json(record, {'recipe': recipe, 'images': [asdict(image) for image in images]})
    return images
