"""From a trained model and any imagery to detections. Only `network` needs torch."""
