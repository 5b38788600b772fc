"""Sorts the pixels of one class into objects, by where they vote that their object lies."""

import numpy as np

NOBODY = -1
REFINEMENTS = 2
FARTHEST = 2.0  # in radii; a vote beyond this from every object joins none


def group_votes(votes: np.ndarray, radii: np.ndarray, weights: np.ndarray, most: int) -> np.ndarray:
    """The number of each vote's object, or `NOBODY`.

    The heaviest free vote starts an object, whose centre then moves to the mean of the votes within
    its radius. An object that mostly repeats earlier ones is dropped.

    Args:
        votes: Points, of shape (pixels, dimensions).
        radii: How far each pixel expects its object's votes to spread.
        weights: How much each is trusted; all are above 0.
        most: The limit on objects tried.
    """
    votes = np.asfortranarray(votes)  # numpy is slow to sum along short rows otherwise
    owners, nearest = np.full(len(votes), NOBODY), np.full(len(votes), FARTHEST)
    free, count = weights.copy(), 0
    for _ in range(most):
        if not free.any():
            break
        seed = free.argmax()
        distances = np.linalg.norm(votes - votes[seed], axis=1) / radii[seed]
        near_seed = distances < 1
        for _ in range(REFINEMENTS):
            shares = weights * (distances < 1) if distances.min() < 1 else weights * near_seed
            shares /= shares.sum()
            distances = np.linalg.norm(votes - shares @ votes, axis=1) / (shares @ radii)
        members = distances < 1
        if 2 * free[members].sum() > weights[members].sum():
            owners[distances < nearest], count = count, count + 1
            nearest = np.minimum(nearest, distances)
        else:
            members = near_seed
        free[members] = free[seed] = 0
    return owners
