"""The classes that a set makes of the kinds of part."""

from collections.abc import Collection, Mapping
from dataclasses import replace

from mmorbit.data.classes import class_key
from mmorbit.ops.rle import united
from mmorbit.structures import LabelledImage
from mmorbit.synthetic.spacecraft.kinds import BODY, KINDS, USUAL_KINDS


def class_names(own_classes: Collection[str]) -> dict[str, str]:
    """The usual kinds, and any other that a user's models have, in the user's spelling."""
    own = {class_key(name): name for name in sorted(own_classes, key=lambda one: one not in KINDS)}
    return {
        kind: own.get(class_key(kind), kind)
        for kind in KINDS
        if kind in USUAL_KINDS or class_key(kind) in own
    }


def relabelled(image: LabelledImage, names: Mapping[str, str]) -> LabelledImage:
    """`names` has the class of each kind that is wanted. The other kinds are of the body.

    A class that is no kind of ours stays as it is. All of a body is one target.
    """
    classes = {class_key(kind): names.get(kind, names.get(BODY)) for kind in KINDS}
    classes |= {class_key(name): name for name in names.values()}
    targets = [
        replace(target, label=label)
        for target in image.targets
        if (label := classes.get(class_key(target.label), target.label))
    ]
    if body := [target for target in targets if target.label == names.get(BODY)]:
        targets = [one for one in targets if one not in body]
        targets.append(united(body, (image.height, image.width)))
    return replace(image, targets=tuple(targets))
