"""From a spacecraft and a viewpoint to a picture."""
