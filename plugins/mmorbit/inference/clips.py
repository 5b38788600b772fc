"""Videos and sequences of pictures, in which a detection keeps its id."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np

from mmorbit.errors import MMOrbitError
from mmorbit.inference.detections import Detection
from mmorbit.inference.predictor import Predictor
from mmorbit.inference.scene import Scene
from mmorbit.inference.sources import Source
from mmorbit.inference.tracking import Tracker
from mmorbit.inference.writers.masks import write_masks
from mmorbit.inference.writers.pictures import Overview
from mmorbit.inference.writers.records import Record, record_of
from mmorbit.io.video import open_video, video_writer
from mmorbit.output_folder import OutputFolder
from mmorbit.threads import map_ahead

USUAL_RATE = 10  # frames a second, where nothing says
type Frame = Path | np.ndarray


def follow(
    detector: Predictor,
    source: Source,
    out: OutputFolder,
    overlay: Path,
    masks: bool,
    fps: float | None,
    advance: Callable[[float], None],
) -> Record:
    """Writes the `overlay` video and any masks. One record holds all the frames' detections."""

    def search(frame: Frame) -> tuple[Scene, list[Detection], Overview]:
        with detector.open(frame, str(frame if isinstance(frame, Path) else source.path)) as scene:
            overview = Overview(scene)
            found = detector.detect(scene, lambda window, pixels, _: overview.add(window, pixels))
        return scene, found, overview

    record: Record = {}
    tracker, notes = Tracker(), set()
    with (
        _opened(source) as (frames, rate, count),
        out.writing(overlay) as scratch,
        video_writer(scratch, fps or rate or USUAL_RATE) as write,
    ):
        for number, (scene, found, overview) in enumerate(map_ahead(search, frames)):
            record = record or record_of(scene, [], None)
            if (scene.width, scene.height) != (record['width'], record['height']):
                raise MMOrbitError(f'{scene.name} has frames of two sizes. Give each size apart.')
            found, where = tracker(found), {'frame': number, 'file': scene.name}
            record['detections'] += [e | where for e in record_of(scene, found, None)['detections']]
            notes.update(detector.notes(scene))
            write(overview.marked(found, detector.classes))
            if masks:
                name = mask_name(source, overlay.stem, number)
                write_masks(out, name, scene, found, detector.classes)
            advance(1 / count if count else 0)
        if not record:
            raise MMOrbitError(f'{source.path} has no frames. Give another file.')
    return record | {'file': str(source.path), 'frames': number + 1, 'note': min(notes, default='')}


def mask_name(clip: Source, name: str, frame: int) -> str:
    return f'{name}/{clip.frames[frame].stem if clip.frames else f"{frame:06}"}'


@contextmanager
def _opened(source: Source) -> Iterator[tuple[Iterable[Frame], float | None, int]]:
    if source.frames:
        yield source.frames, None, len(source.frames)
    else:
        with open_video(source.path) as video:
            yield video
