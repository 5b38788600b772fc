"""Groups triangles by how near they lie, whether or not they are joined."""

import numpy as np
from scipy import ndimage

from mmorbit.synthetic.spacecraft.craft import area_vectors

POINTS_PER_CELL = 6


def group_by_nearness(corners: np.ndarray, gap: float) -> np.ndarray:
    """A group number from 0 for each triangle. Gaps under `gap` join; those over 3.5 `gap` part.

    Surfaces are marked on a grid of that spacing, and cells that touch are one group.
    """
    corners = (corners - corners.min(axis=(0, 1))) / gap
    starts, spans = corners.reshape(-1, 3), (np.roll(corners, 1, axis=1) - corners).reshape(-1, 3)
    steps = np.ceil(2 * np.linalg.norm(spans, axis=1)).astype(int)
    edge = np.repeat(np.arange(len(steps)), steps)
    along = (np.arange(len(edge)) - (steps.cumsum() - steps)[edge]) / steps[edge]

    counts = (POINTS_PER_CELL * np.linalg.norm(area_vectors(corners), axis=1)).astype(int)
    weights = np.random.default_rng(0).dirichlet(np.ones(3), counts.sum())
    inside = np.einsum('nc,nci->ni', weights, corners.repeat(counts, axis=0))

    marked = np.zeros(corners.max(axis=(0, 1)).astype(int) + 2, bool)
    for points in (starts, starts[edge] + along[:, None] * spans[edge], inside):
        marked[tuple(points.astype(int).T)] = True
    groups, _ = ndimage.label(marked, np.ones((3, 3, 3)))
    return np.unique(groups[tuple(corners[:, 0].astype(int).T)], return_inverse=True)[1]
