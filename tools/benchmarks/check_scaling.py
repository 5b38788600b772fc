"""Times `mmorbit check` on a Pascal VOC folder, and on ten times as many images."""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

RUNS = 3


def multiply(source: Path, target: Path, copies: int) -> None:
    """Links under new names; each is opened and decoded like any other image."""
    for folder in ('JPEGImages', 'Annotations'):
        (target / folder).mkdir()
        for path in (source / folder).iterdir():
            for copy in range(copies):
                (target / folder / f'copy{copy}-{path.name}').symlink_to(path.resolve())
    for split in ('train', 'test'):
        stems = (source / 'ImageSets' / 'Main' / f'{split}.txt').read_text().split()
        names = (f'copy{copy}-{stem}' for stem in stems for copy in range(copies))
        (target / f'{split}.txt').write_text('\n'.join(names))


def measure(folder: Path) -> tuple[float, float]:
    """Seconds and peak megabytes of the whole command."""
    started = time.perf_counter()
    command = [sys.executable, '-m', 'mmorbit', 'check', str(folder)]
    _, status, usage = os.wait4(subprocess.Popen(command, stdout=subprocess.DEVNULL).pid, 0)
    if status:
        raise SystemExit(f'mmorbit check failed on {folder}')
    return time.perf_counter() - started, usage.ru_maxrss / 1024


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument('folder', type=Path)
    source = parser.parse_args().folder
    with tempfile.TemporaryDirectory() as larger:
        multiply(source, Path(larger), 10)
        for folder in (source, Path(larger)):
            seconds, megabytes = sorted(measure(folder) for _ in range(RUNS))[RUNS // 2]
            images = len(list((folder / 'JPEGImages').iterdir()))
            print(f'{images} images: {seconds:.1f} s, {megabytes:.0f} MB (median of {RUNS})')


if __name__ == '__main__':
    main()
