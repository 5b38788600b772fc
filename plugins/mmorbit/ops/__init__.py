"""Geometry, tiling and drawing, as plain functions over arrays."""
