"""What detections at sea are: on land, broadcasting, fixed, ghosts or silent. It knows no model."""
