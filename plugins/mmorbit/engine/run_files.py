"""The names of what a run leaves in its work folder."""

from contextlib import AbstractContextManager, nullcontext
from pathlib import Path

from mmorbit.evaluation import CONFIG, METRICS, RECORD
from mmorbit.model_file.portable import FILE_NAME
from mmorbit.output_folder import OutputFolder
from mmorbit.progress import is_first_process

LAST, BEST, PORTABLE = 'last.pth', 'best.pth', FILE_NAME
POINTER = 'last_checkpoint'  # where mmengine's own resume looks
REPORT, PICTURES = 'report.html', 'detections'
RESULTS = (LAST, BEST, PORTABLE, POINTER, CONFIG, RECORD, REPORT, METRICS)


def holds_a_run(path: str | Path) -> bool:
    return any(Path(path, name).exists() for name in (LAST, BEST, RECORD))


def run_folder(path: str | Path, training: bool = False) -> OutputFolder:
    """Where a run lies, an edited file is set aside and does not stop the work."""
    return OutputFolder(Path(path), training or holds_a_run(path), option='--work-dir')


def sole_use(path: str | Path, job: str) -> AbstractContextManager:
    return run_folder(path).locked(job) if is_first_process() else nullcontext()
