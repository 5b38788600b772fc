"""Scores, and the pages and tables that report them."""

CONFIG, RECORD, METRICS = 'run_config.py', 'training.json', 'metrics.json'  # in a run's folder
