"""Simulated data, written as ordinary COCO folders."""
