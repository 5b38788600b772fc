"""Which detection is which broadcasting ship: the likeliest assignment, one to one."""

from typing import NamedTuple

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import min_weight_full_bipartite_matching
from scipy.spatial import KDTree

from mmorbit.maritime.tracks import Tracks
from mmorbit.maritime.viewing import Viewing

PLACE_ERROR, ANTENNA_OFFSET = 25, 0.2  # metres, and of a ship's length
MAP_ERROR = 100  # metres that a whole scene may be off, mostly by the geoid's height
SHIFT_SECONDS = 70  # about the shift in metres for each m/s, from any low orbit
TAILS = 4  # degrees of freedom of Student's t: ships turn, and reports are late
LENGTH_ERROR, SMEAR, ODD_LENGTHS = 0.3, 20, 0.1  # of a logarithm; metres; a share
DETECTION_ODDS, SILENT_SHARE, NEIGHBOURHOOD = 6, 0.25, 2000
MAX_SIGMAS, MAX_METRES = 10, 5000
PASSES = 4

Pairs = tuple[np.ndarray, np.ndarray, np.ndarray]  # ships, detections, and log odds


class Matches(NamedTuple):
    """For each detection its ship, or -1, and the probability of that. For each ship, its image."""

    ships: np.ndarray
    confidences: np.ndarray
    expected: np.ndarray


def match(
    points: np.ndarray,
    lengths: np.ndarray,
    tracks: Tracks,
    ship_lengths: np.ndarray,
    viewing: Viewing | None,
) -> Matches:
    """Unknown lengths are NaN.

    What all ships have in common is learnt from the surer matches, pass by pass: an offset, and a
    shift that grows with velocity, which is all of the azimuth shift if `viewing` is unknown.
    """
    imaged = tracks.points + (viewing.shifts(tracks.points, tracks.velocities) if viewing else 0)
    along = np.outer(viewing.along, viewing.along) if viewing else np.eye(2)
    round_part = PLACE_ERROR**2 + (ANTENNA_OFFSET * np.nan_to_num(ship_lengths, nan=100)) ** 2
    own = np.multiply.outer(round_part + tracks.point_variances, np.eye(2))
    own += np.multiply.outer(SHIFT_SECONDS**2 * tracks.velocity_variances, along)
    terms = np.c_[np.ones(len(imaged)), tracks.velocities]
    seconds = 4 + 2 * viewing.incidence_error if viewing else SHIFT_SECONDS
    prior = np.diag(1 / np.array([MAP_ERROR, seconds, seconds]) ** 2)
    precision, fit = prior, np.zeros((3, 2))
    for _ in range(PASSES):
        expected = imaged + terms @ fit
        common = (terms @ np.linalg.inv(precision) * terms).sum(axis=1)
        covariances = own + np.multiply.outer(common, np.eye(2))
        ships, found, odds = _candidates(points, expected, covariances)
        odds += _length_odds(lengths[found], ship_lengths[ships])
        chosen, confidences = _assigned((ships, found, odds), len(imaged), len(points))
        matched = np.flatnonzero(chosen >= 0)
        theirs = chosen[matched]
        variances = np.trace(own[theirs], axis1=1, axis2=2) / 2
        misses = ((points[matched] - expected[theirs]) ** 2).sum(axis=1)
        spreads = TAILS * (variances + common[theirs])
        weighted = terms[theirs].T * confidences[matched] / variances / (1 + misses / spreads)
        precision = prior + weighted @ terms[theirs]
        fit = np.linalg.solve(precision, weighted @ (points[matched] - imaged[theirs]))
    return Matches(chosen, confidences, expected)


def _candidates(points: np.ndarray, expected: np.ndarray, covariances: np.ndarray) -> Pairs:
    """The odds that a detection is a ship, against its being silent and the ship missed."""
    tree = KDTree(points)
    reach = MAX_SIGMAS * np.sqrt(np.linalg.eigvalsh(covariances)[:, 1])
    within = tree.query_ball_point(expected, reach.clip(max=MAX_METRES))
    ships = np.repeat(np.arange(len(within)), list(map(len, within)))
    found = np.concatenate(within).astype(int)
    misses, covariances = points[found] - expected[ships], covariances[ships]
    squares = np.einsum('ni,nij,nj->n', misses, np.linalg.inv(covariances), misses)
    density = (1 + squares / TAILS) ** (-1 - TAILS / 2) / np.sqrt(np.linalg.det(covariances))
    crowd = tree.query_ball_point(points, NEIGHBOURHOOD, return_length=True)[found]
    silent = SILENT_SHARE * crowd / (np.pi * NEIGHBOURHOOD**2)
    return ships, found, np.log(DETECTION_ODDS * density / (2 * np.pi) / silent)


def _length_odds(measured: np.ndarray, told: np.ndarray) -> np.ndarray:
    """Against another ship's length, whose logarithm would be off by about 1."""
    errors = np.log((measured + SMEAR) / (told + SMEAR)) / LENGTH_ERROR
    odds = ODD_LENGTHS + (1 - ODD_LENGTHS) * np.exp(-(errors**2) / 2) / LENGTH_ERROR
    return np.nan_to_num(np.log(odds))


def _assigned(pairs: Pairs, ship_count: int, count: int) -> tuple[np.ndarray, np.ndarray]:
    """Each detection's ship, and its probability among the assignments one exchange away."""
    ships, found, odds = pairs
    likely, every = odds > 0, np.arange(count)
    # Each detection has a column of its own too, for being no ship. A weight of 0 would be no edge.
    edges = np.r_[found[likely], every], np.r_[ships[likely], ship_count + every]
    graph = coo_array((np.r_[odds[likely] + 1, np.ones(count)], edges), (count, ship_count + count))
    chosen = min_weight_full_bipartite_matching(graph.tocsr(), maximize=True)[1]
    chosen = np.where(chosen < ship_count, chosen, -1)

    listed = dict(zip(zip(ships.tolist(), found.tolist(), strict=True), odds.tolist(), strict=True))
    ship_of = chosen.tolist()
    detection_of = {ship: one for one, ship in enumerate(ship_of) if ship >= 0}
    rivals = np.zeros(count)
    for (ship, one), gain in listed.items():
        if ship == ship_of[one]:
            rivals[one] += np.exp(-gain)
            continue
        left = detection_of.get(ship, -1)
        exchange = max(listed.get((ship_of[one], left), 0), 0)
        loss = listed.get((ship_of[one], one), 0) + listed.get((ship, left), 0)
        rivals[one] += (chance := np.exp(gain + exchange - loss))
        if left >= 0 and not exchange:  # else the other pair of the exchange counts it
            rivals[left] += chance
    return chosen, 1 / (1 + rivals)
