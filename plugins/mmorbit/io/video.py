"""Video files, through FFmpeg."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from fractions import Fraction
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from PIL import Image

from mmorbit.errors import MMOrbitError

VIDEO_SUFFIXES = ('.mp4', '.m4v', '.mov', '.mkv', '.webm', '.avi', '.mpg', '.mpeg', '.mts')
# FFmpeg goes by a file's content, and would follow a playlist to other files and addresses.
CONTAINERS = {'format_whitelist': 'mov,matroska,avi,mpeg,mpegts,mpegvideo'}


class Video(NamedTuple):
    """Frames are upright, with colours in OpenCV's order. `length` is 0 if the file omits it."""

    frames: Iterator[np.ndarray]
    rate: float | None
    length: int


@contextmanager
def open_video(path: Path) -> Iterator[Video]:
    import av

    if not path.is_file():
        raise MMOrbitError(f'No video at {path}. Check the path.')
    try:
        with av.open(str(path.absolute()), container_options=CONTAINERS) as container:
            if not (stream := next(iter(container.streams.video), None)):
                raise MMOrbitError(f'{path} holds no video. Give another file.')
            rate = float(stream.guessed_rate or 0) or None
            yield Video(map(_pixels, container.decode(stream)), rate, stream.frames)
    except av.FFmpegError as error:
        raise MMOrbitError(f'Cannot read {path} ({error.strerror}). Replace the file.') from error


def _pixels(frame: Any) -> np.ndarray:
    deep = frame.format.components[0].bits > 8
    return np.rot90(frame.to_ndarray(format='bgr48le' if deep else 'bgr24'), frame.rotation // 90)


@contextmanager
def video_writer(path: Path, rate: float) -> Iterator[Callable[[Image.Image], None]]:
    """H.264 in MP4, as every player takes it, which needs even sides."""
    import av

    with path.open('wb') as file, av.open(file, 'w', 'mp4') as container:
        options = {'preset': 'veryfast', 'crf': '20'}
        stream = container.add_stream('libx264', Fraction(rate).limit_denominator(1001), options)

        def write(picture: Image.Image) -> None:
            width, height = picture.size
            even = picture.crop((0, 0, width + width % 2, height + height % 2))
            if not stream.codec_context.is_open:
                stream.width, stream.height = even.size
            container.mux(stream.encode(av.VideoFrame.from_image(even)))

        yield write
        container.mux(stream.encode())
