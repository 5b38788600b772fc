"""Files to arrays, and plain functions over those arrays."""
