from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal, Unpack

from mmorbit.api.arguments import AnyPath, Folders, Reading, announce, source_of
from mmorbit.errors import MMOrbitError

MAX_LOWEST_SCORE = 0.2  # above it, the file was surely cut at a threshold for use


@dataclass(frozen=True)
class ScoreResult:
    """What `metrics.json` holds: `scores['AP50']`, and the like for each class and subset."""

    split: str
    scores: dict[str, Any]
    per_class: dict[str, dict[str, float]] = field(repr=False)
    subsets: dict[str, dict[str, float]] = field(repr=False)


def score(
    detections: AnyPath,
    *,
    data: Folders,
    split: Literal['test', 'val', 'train', 'all'] | None = None,
    subsets: Sequence[AnyPath] = (),
    ids: AnyPath | None = None,
    out: AnyPath | None = None,
    **reading: Unpack[Reading],
) -> ScoreResult:
    """As `mmorbit score`. `detections` is a file of COCO results, or `predict`'s file or folder."""
    from mmorbit.data.subsets import folders_at, named_subsets
    from mmorbit.evaluation.results import evaluations_of, read_results
    from mmorbit.evaluation.summary import full_summary
    from mmorbit.output_folder import OutputFolder

    path = Path(detections, 'detections.json') if Path(detections).is_dir() else Path(detections)
    for file in (path, *filter(None, [ids])):
        if not Path(file).is_file():
            raise MMOrbitError(f'No file at {file}. Check the path.')
    source = source_of(data or '.', reading)
    assert source is not None
    index = source.index()
    index.raise_errors()
    scored = split or index.test_split(trained_on=False)
    if not any(image.targets for image in index.split(scored)):
        raise MMOrbitError(f'{index.root} has no labelled {scored} images. Use another --split.')
    folders, images = folders_at(index.roots, source.labels), index.split(scored)
    files = dict(enumerate((image.file for image in images), 1))
    members = named_subsets(folders, scored, files, list(map(Path, subsets)))
    found = read_results(path, index, scored, folders, Path(ids) if ids else None, announce)
    if (lowest := min((one['score'] for one in found), default=0)) > MAX_LOWEST_SCORE:
        announce(
            f'No score is under {lowest:.2f}. If a threshold cut them off, AP is understated: '
            'predict with --score-thr 0.01.'
        )
    evaluations = evaluations_of(images, index.classes, found)
    scores = full_summary(evaluations, index.classes, members)
    if out:
        OutputFolder(Path(out)).write_json(Path(out, 'metrics.json'), {'split': scored, **scores})
    return ScoreResult(scored, scores, scores.pop('per_class'), scores.pop('subsets'))
