import json

import av
import numpy as np
import pytest
from PIL import Image
from pycocotools import mask as coco_mask

import mmorbit
from mmorbit.cli import main
from mmorbit.data.folder import NOTHING_TOLD
from mmorbit.data.index import DataSource
from mmorbit.io.video import open_video, video_writer

FRAMES = 4


@pytest.fixture(scope='module')
def frames(tmp_path_factory):
    """Of a short, near approach, numbered so that they sort wrongly as text."""
    folder = tmp_path_factory.mktemp('approach')
    (path := folder / 'path.csv').write_text('1,14,16\n2,13,14')
    options = [f'--approach={path}', f'--views={FRAMES}', '--size=256', '--seed=3']
    assert main(['render', *options, f'--out={folder / "renders"}']) == 0
    (pictures := folder / 'frames').mkdir()
    for number, file in enumerate(sorted(folder.glob('renders/images/*')), 8):
        file.copy(pictures / f'cam_{number}.jpg')
    return pictures


def pictures_in(video):
    with av.open(video) as container:
        return [frame.to_image() for frame in container.decode(video=0)]


def test_a_sequence_keeps_its_ids_and_its_masks_agree_with_the_table(frames, tmp_path):
    result = mmorbit.predict('spacecraft-parts', frames, out=tmp_path, sequence=True, masks=True)
    entries = json.loads((tmp_path / 'detections.json').read_text())
    assert [row['track'] for row in result.detections] == [one['track'] for one in entries]
    assert len(pictures_in(tmp_path / 'videos/cam.mp4')) == FRAMES
    names, bests = (tmp_path / 'masks/classes.txt').read_text().split(), set()
    for number in range(FRAMES):
        best = next(one for one in entries if one['frame'] == number and one['label'] == 'body')
        assert best['file'].endswith(f'cam_{number + 8}.jpg')
        inside = coco_mask.decode(best['segmentation']) > 0
        kinds, ids = (
            np.asarray(Image.open(tmp_path / f'masks/{kind}/cam/cam_{number + 8}.png'))
            for kind in ('class', 'instance')
        )
        assert ((ids == best['track']) != inside).sum() < 0.02 * inside.sum()
        assert names[int(np.median(kinds[inside]))] == 'body'
        bests.add(best['track'])
    assert len(bests) == 1


def test_a_video_of_odd_size_is_followed_once_at_its_own_rate(frames, tmp_path):
    with av.open(clip := tmp_path / 'clip.mkv', 'w') as container:
        stream = container.add_stream('ffv1', 7, width=255, height=201)
        for file in sorted(frames.iterdir())[:2]:
            picture = Image.open(file).crop((0, 30, 255, 231))
            container.mux(stream.encode(av.VideoFrame.from_image(picture)))
        container.mux(stream.encode())
    result = mmorbit.predict('spacecraft-parts', clip, out=tmp_path)
    assert {row['frame'] for row in result.detections} == {0, 1}
    with av.open(overlay := tmp_path / 'videos/clip.mp4') as container:
        assert container.streams.video[0].average_rate == 7
    written = overlay.stat().st_mtime_ns
    assert mmorbit.predict('spacecraft-parts', clip, out=tmp_path).detections == result.detections
    assert overlay.stat().st_mtime_ns == written


def test_masks_can_be_trained_on_and_are_not_taken_for_inputs(frames, tmp_path):
    (frames / 'cam_8.jpg').copy(tmp_path / 'craft.jpg')
    for _ in range(2):
        result = mmorbit.predict('spacecraft-parts', tmp_path, out=tmp_path, masks=True)
        assert len(result.scenes) == 1
    for folder in ('pictures', 'review'):
        (tmp_path / folder / 'craft.jpg').unlink()
    index = DataSource(tmp_path, NOTHING_TOLD).index()
    assert sorted(one.label for one in index.images[0].targets) == sorted(
        row['class'] for row in result.detections
    )


def test_sixteen_bits_of_a_video_survive(tmp_path):
    grey = np.random.default_rng(0).integers(0, 4096, (16, 32), np.uint16)
    with av.open(clip := tmp_path / 'deep.mkv', 'w') as container:
        stream = container.add_stream('ffv1', 5, width=32, height=16, pix_fmt='gray16le')
        container.mux(stream.encode(av.VideoFrame.from_ndarray(grey, 'gray16le')))
        container.mux(stream.encode())
    with open_video(clip) as video:
        assert np.allclose(next(video.frames), grey[..., None], atol=2)


def test_bad_clips_and_options_are_named(frames, tmp_path, error_line):
    def refusal(*arguments):
        return error_line('predict', 'sar-ships', *arguments, '--out', tmp_path / 'out')

    with video_writer(tmp_path / 'real.mp4', 5) as write:
        write(Image.new('RGB', (32, 32)))
    (tmp_path / 'list.mp4').write_text("ffconcat version 1.0\nfile 'real.mp4'\n")
    for name, side in (('a1', 40), ('a2', 50), ('plain', 40)):
        Image.new('L', (side, side), 9).save(tmp_path / f'{name}.png')
    assert 'plain.png has no frame number' in refusal(tmp_path, '--sequence')
    assert 'takes no --format' in refusal(tmp_path / 'real.mp4', '--format=coco')
    assert 'boxes only' in refusal(tmp_path / 'a1.png', '--masks')
    told = []
    inputs = [tmp_path / name for name in ('list.mp4', 'a1.png', 'a2.png')]
    mmorbit.predict('sar-ships', inputs, out=tmp_path / 'out', sequence=True, warn=told.append)
    assert 'Cannot read' in told[0] and 'list.mp4' in told[0]
    assert 'a2.png' in told[1] and 'two sizes' in told[1]
    assert not list(tmp_path.glob('out/videos/*'))
