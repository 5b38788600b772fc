"""The names of what a run leaves in its work folder."""

from mmorbit.weights.portable import FILE_NAME

LAST, BEST, PORTABLE = 'last.pth', 'best.pth', FILE_NAME
POINTER = 'last_checkpoint'  # where mmengine's own resume looks
CONFIG, RECORD, REPORT = 'run_config.py', 'training.json', 'report.html'
METRICS, PICTURES = 'metrics.json', 'detections'
RESULTS = (LAST, BEST, PORTABLE, POINTER, CONFIG, RECORD, REPORT, METRICS, PICTURES)
