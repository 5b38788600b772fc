"""Images that appear in more than one split."""

from mmorbit.data.findings import Findings
from mmorbit.data.probe import Probe
from mmorbit.structures import SPLITS, LabelledImage


def leave_out_leaks(
    images: list[LabelledImage], probes: dict[str, Probe], findings: Findings
) -> list[LabelledImage]:
    """Identical pixels stay only in the most held-out split that has them."""
    holders: dict[bytes, LabelledImage] = {}
    for image in sorted(images, key=lambda image: SPLITS.index(image.split)):
        holders[probes[image.file].digest] = image
    kept = []
    for image in images:
        holder = holders[probes[image.file].digest]
        if holder.split == image.split:
            kept.append(image)
        else:
            message = (
                f'has the pixels of {holder.file} in {holder.split}; left out of {image.split}'
            )
            findings.warn('duplicate across splits', image.file, message)
    return kept
