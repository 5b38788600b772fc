"""What a report shows of a run's datasets and results."""
