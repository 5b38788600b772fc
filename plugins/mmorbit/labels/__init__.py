"""Labels: one in-memory form, the formats that map to it, and splits."""
