"""What `VotingMaskHead` learns from one image."""

from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits, softplus

SHARPNESS = 4.0  # the logit of membership at an object's centre; it is 0 at the radius
SMALLEST = 2.0  # in map pixels; keeps a speck from ruling a loss that is shared out by object
FALSE_ALARM_SIDE = 15.0  # a false pixel weighs as much as one in an object of this side


class Embeddings(NamedTuple):
    """Each pixel's `votes`, `radii` and `trust` logit, and its own `places`, a row for each."""

    votes: Tensor
    radii: Tensor
    trust: Tensor
    places: Tensor


def sides_of(masks: Tensor) -> Tensor:
    """The side of a square as large as each object."""
    return masks.sum(dim=1).clamp(min=SMALLEST).sqrt()


def object_losses(
    probabilities: Tensor, embeddings: Embeddings, masks: Tensor, labels: Tensor
) -> dict[str, Tensor]:
    """Losses, each summed over the objects.

    Args:
        probabilities: Probabilities, of shape (classes, pixels).
        masks: The share of each pixel that each object covers, of shape (objects, pixels).
    """
    areas = masks.sum(dim=1)
    shares = masks / areas[:, None].clamp(min=1e-3)
    sides = sides_of(masks)
    distances = ((shares @ embeddings.votes)[:, None] - embeddings.votes).norm(dim=2)
    radii = (shares @ embeddings.radii).clamp(min=1e-3)
    belonging = SHARPNESS * (1 - distances / radii[:, None])

    rivals = (labels[:, None] == labels).float() @ masks - masks
    apart = (rivals * softplus(belonging)).sum(dim=1) / rivals.sum(dim=1).clamp(min=SMALLEST)
    together = (masks * softplus(-belonging)).sum(dim=1) / sides**2

    found = belonging.sigmoid() * probabilities[labels]
    sizes = (found**2 + masks**2).sum(dim=1) + SMALLEST
    dice = ((found - masks) ** 2).sum(dim=1) / sizes

    centres = (shares @ embeddings.places)[:, None]
    spreads = (shares * (embeddings.places - centres).norm(dim=2)).sum(dim=1) + 2 * SMALLEST
    astray = (shares * (embeddings.votes[:, :2] - centres).norm(dim=2)).sum(dim=1) / spreads

    with torch.no_grad():
        drawn = (found > 0.5).float()
        overlap = (drawn * masks).sum(dim=1)
        ious = overlap / (drawn.sum(dim=1) + areas - overlap).clamp(min=1e-3)
        covered = masks.sum(dim=0)
        earned = ious @ masks / covered.clamp(min=1e-3)
        weights = (1 / sides) @ masks + (covered == 0) * probabilities.amax(
            dim=0
        ) / FALSE_ALARM_SIDE
    trust = binary_cross_entropy_with_logits(embeddings.trust, earned, weights, reduction='sum')
    return {
        'loss_mask': 2 * dice.sum(),
        'loss_group': 0.5 * (together + apart).sum(),
        'loss_vote': 0.5 * astray.sum(),
        'loss_trust': 0.5 * trust / FALSE_ALARM_SIDE,
    }
