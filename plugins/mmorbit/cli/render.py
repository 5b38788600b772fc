"""Render spacecraft as a COCO set, with a mask for each part."""

import argparse
import sys
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING

from mmorbit.errors import MMOrbitError
from mmorbit.output_folder import OutputFolder
from mmorbit.synthetic.spacecraft.kinds import KINDS

if TYPE_CHECKING:
    from mmorbit.synthetic.spacecraft.own import Model
    from mmorbit.synthetic.spacecraft.settings import Settings

BUILT_IN, VIEWS, FRAMES = 92, 14, 200


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add('models', nargs='*', type=Path, metavar='MODEL', help='glTF, GLB, OBJ or STL, or a folder')
    add('--out', type=Path, metavar='DIR', help='default: renders, or previews with --preview')
    add('--parts', metavar='DIR', help="parts files, if not beside the models; 'nasa' for ours")
    add('--preview', action='store_true', help="only draw each model's parts and list its names")
    add(
        '--built-in',
        type=within(0, 100_000),
        nargs='?',
        const=BUILT_IN,
        metavar='N',
        help=f'add generated spacecraft ({BUILT_IN} if N is left out, or if there is no MODEL)',
    )
    add(
        '--classes',
        nargs='+',
        type=kind_and_name,
        metavar='KIND[=NAME]',
        help=f'of {", ".join(KINDS)}; default: the first three, and those that your models name',
    )
    add('--paper', action='store_true', help="the paper's spacecraft, backdrops and two classes")
    add(
        '--approach',
        nargs='?',
        const=True,
        type=Path,
        metavar='PATH.csv',
        help='frames of a flight towards each spacecraft, or through these x,y,z waypoints',
    )
    add('--views', type=within(1, 100_000), help='pictures of each spacecraft (14; 200 frames)')
    add('--size', type=within(64, 2048), default=512, help='side of a picture, to 2048 px (512)')
    add('--seed', type=within(0, 2**32), default=0)
    add('--split-by', choices=['image', 'spacecraft'], default='image', help='default: image')


def within(low: int, high: int) -> Callable[[str], int]:
    def count(text: str) -> int:
        if not low <= int(text) <= high:
            raise argparse.ArgumentTypeError(f'{text} is not from {low} to {high}')
        return int(text)

    return count


def kind_and_name(text: str) -> tuple[str, str]:
    kind, _, name = text.partition('=')
    if kind not in KINDS:
        raise argparse.ArgumentTypeError(f'{kind} is not one of {", ".join(KINDS)}')
    return kind, name.strip() or kind


def run(options: argparse.Namespace) -> None:
    from mmorbit.synthetic.spacecraft.own import find_models, nasa_parts
    from mmorbit.synthetic.spacecraft.sets import RECORDS

    if options.paper and (options.classes or options.approach):
        raise MMOrbitError("The paper's set has no --classes or --approach. Leave out --paper.")
    parts = options.parts and Path(options.parts)
    if options.parts == 'nasa' and not parts.exists():
        parts = nasa_parts()
    models = find_models(options.models, parts, complain)
    if options.preview and not models:
        raise MMOrbitError('--preview shows your own models. Name one.')
    folder = options.out or Path('previews' if options.preview else 'renders')
    if not options.preview and any(folder.glob('[!.]*')) and not (folder / RECORDS).exists():
        raise MMOrbitError(f'{folder} holds other files. Give --out a new or empty folder.')
    out = OutputFolder(folder, sets_aside=True)
    with out.locked('rendering'):
        failed = preview(models, out) if options.preview else render(models, out, options)
    if failed:
        raise MMOrbitError(f'Mend {", ".join(failed)} and run this again; the rest are done.')


def complain(problem: object) -> None:
    print(f'mmorbit: {problem}', file=sys.stderr)


def preview(models: list[Model], out: OutputFolder) -> list[str]:
    from mmorbit.synthetic.spacecraft.own.preview import write_preview

    failed = []
    for model in models:
        craft, sheet = None, out.path / f'{model.path.stem}.preview.png'
        try:
            craft = model.read()
            if model.parts.exists():
                model.label(craft)
        except MMOrbitError as error:
            complain(error)
            failed.append(model.path.name)
        if craft:  # a sheet is most wanted when the rules are wrong
            write_preview(craft, out, sheet)
            print(f'{sheet}: {len(craft.labels)} part(s); names in {sheet.stem}.txt')
    return failed


def settings_of(options: argparse.Namespace) -> Settings:
    from mmorbit.synthetic.spacecraft.optics.approach import read_waypoints
    from mmorbit.synthetic.spacecraft.settings import ApproachSettings, Settings, WideSettings

    if not (path := options.approach):
        return (Settings if options.paper else WideSettings)(options.size)
    return ApproachSettings(options.size, waypoints=() if path is True else read_waypoints(path))


def render(models: list[Model], out: OutputFolder, options: argparse.Namespace) -> list[str]:
    from mmorbit.synthetic.spacecraft import sets
    from mmorbit.synthetic.spacecraft.classes import class_names, relabelled
    from mmorbit.synthetic.spacecraft.splits import write_splits

    usual = 1 if options.approach else BUILT_IN
    count = usual * (not models) if options.built_in is None else options.built_in
    own = [model.subject() for model in models]
    subjects = own + sets.built_in(count, options.paper)
    views = options.views or (FRAMES if options.approach else VIEWS)
    shoot = sets.Shoot(views, options.seed, settings_of(options))
    by_craft, failed, own_classes = [], [], set()
    for subject, outcome in sets.render_subjects(out, subjects, shoot, poses=True):
        if isinstance(outcome, MMOrbitError):
            complain(outcome)
            failed.append(subject.name)
        else:
            by_craft.append(outcome)
            if subject in own:
                own_classes |= {target.label for image in outcome for target in image.targets}
    if failed and not by_craft:
        raise MMOrbitError('No model could be rendered.')
    if not options.paper:
        names = dict(options.classes) if options.classes else class_names(own_classes)
        by_craft = [[relabelled(image, names) for image in images] for images in by_craft]
        labels = {one.label for images in by_craft for image in images for one in image.targets}
        if count and (lacking := sorted(labels - set(names.values()))):
            complain(
                f'No built-in spacecraft has the class {", ".join(lacking)}. If it is your name '
                f'for one of {", ".join(KINDS)}, say so: --classes ... body={lacking[0]}'
            )
    counts = write_splits(out, by_craft, options.split_by)
    print(f'{out.path}: {", ".join(f"{count} {split}" for split, count in counts.items())} images.')
    return failed
