"""Weight files: ImageNet starts and the portable model."""
