"""Label formats, splits and checks. Nothing here loads torch."""
