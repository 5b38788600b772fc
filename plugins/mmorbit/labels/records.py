"""The in-memory form of labels."""

from dataclasses import dataclass

Box = tuple[float, float, float, float]


@dataclass(frozen=True)
class Target:
    """`box` is (x1, y1, x2, y2) and each ring of `outline` is (x, y, x, y, ...), in pixels."""

    label: str
    box: Box
    outline: tuple[tuple[float, ...], ...] = ()


@dataclass(frozen=True)
class LabelledImage:
    file: str
    width: int
    height: int
    targets: tuple[Target, ...]
