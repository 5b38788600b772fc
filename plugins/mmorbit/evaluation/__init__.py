"""Scores, and the page that reports them."""
