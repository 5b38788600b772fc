"""Input size, windows and anchors that suit a set of labels. Nothing here loads torch."""
