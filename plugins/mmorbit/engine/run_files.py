"""The names of what a run leaves in its work folder."""

LAST, BEST, PORTABLE = 'last.pth', 'best.pth', 'model.safetensors'
POINTER = 'last_checkpoint'  # where mmengine's own resume looks
CONFIG, RECORD, REPORT = 'run_config.py', 'training.json', 'report.html'
METRICS, PICTURES = 'metrics.json', 'detections'
RESULTS = (LAST, BEST, PORTABLE, POINTER, CONFIG, RECORD, REPORT, METRICS, PICTURES)
