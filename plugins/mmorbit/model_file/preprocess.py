"""How a model wants its images, from which mmdet's pipeline steps are generated."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass
from typing import Any, Self

from mmorbit.io.radiometry import Rule

UNFRAMED_INPUT = 1024  # for a model that takes images at any size
# Each field, and its argument of `Pad`.
PADDINGS = {'pad_to_square': 'pad_to_square', 'pad_size': 'size', 'pad_divisor': 'size_divisor'}
NUMBERS: dict[str, Any] = {
    'window': int,
    'spacing': lambda one: (float(one[0]), float(one[1])) if isinstance(one, tuple) else float(one),
}
Steps = list[dict[str, Any]]


@dataclass(frozen=True)
class Preprocess:
    """Sizes are a width and a height.

    Args:
        rule: Bands and normalisation. With None, 8-bit pictures are taken as they are.
        size: Images are resized to fit it, or without `keep_ratio` to fill it.
        scale: In place of a size, one factor for images of any size.
        pad_first: The padding comes before the resizing.
        window: The side of the windows that large scenes are read in.
        spacing: The metres for each pixel of a window, if the training data told; across and
            down, if they differ.
    """

    rule: Rule | None = None
    size: tuple[int, int] | None = None
    scale: float | None = None
    keep_ratio: bool = True
    interpolation: str = 'bilinear'
    backend: str = 'cv2'
    pad_size: tuple[int, int] | None = None
    pad_divisor: int | None = None
    pad_to_square: bool = False
    pad_value: float | tuple[float, ...] = 0
    pad_first: bool = False
    window: int | None = None
    spacing: float | tuple[float, float] | None = None

    @classmethod
    def of_fields(cls, fields: Mapping[str, Any]) -> Self:
        """The inverse of `asdict`, through JSON, whose lists mmcv's transforms would refuse."""
        given: dict[str, Any] = {
            key: tuple(one) if isinstance(one, list) else one for key, one in fields.items()
        }
        given |= {key: kind(given[key]) for key, kind in NUMBERS.items() if given.get(key)}
        given['rule'] = Rule(**rule) if (rule := fields.get('rule')) else None
        return cls(**given)

    @classmethod
    def of_steps(cls, steps: Sequence[Mapping[str, Any]], **fields: Any) -> Self:
        """For a test pipeline that came from outside: a config's, or a format 1 file's."""
        for step in steps:
            if step['type'] == 'Radiometry':
                fields['rule'] = asdict(Rule()) | {key: step[key] for key in step if key != 'type'}
            elif step.get('scale') or step.get('scale_factor'):
                size = step.get('scale')
                fields |= {key: step[key] for key in ('interpolation', 'backend') if key in step}
                fields['size'] = (size, size) if isinstance(size, int) else size
                fields['scale'] = None if size else step['scale_factor']
                fields['keep_ratio'] = bool(step.get('keep_ratio'))
                fields['pad_first'] = 'pad_value' in fields
            elif step['type'] == 'Pad':
                value = step.get('pad_val', 0)
                fields['pad_value'] = value.get('img', 0) if isinstance(value, dict) else value
                fields |= {ours: step[key] for ours, key in PADDINGS.items() if step.get(key)}
        return cls.of_fields(fields)

    @property
    def one_channel(self) -> bool:
        return bool(self.rule and self.rule.logarithmic)

    @property
    def pads(self) -> bool:
        return any(getattr(self, name) for name in PADDINGS)

    @property
    def stretches(self) -> bool:
        """Whether an oblong image would be distorted."""
        return bool(self.size) and not self.keep_ratio

    @property
    def side(self) -> int:
        """Of a window, or of what takes its place in a model that has none."""
        return self.window or max(self.size or [UNFRAMED_INPUT])

    def reading(self) -> Steps:
        if not self.rule:
            return [{'type': 'LoadImageFromFile'}]
        load = {'type': 'LoadImageFromFile', 'color_type': 'unchanged'}
        return [load, {'type': 'Radiometry', **asdict(self.rule)}]

    def framing(self, zoom: float = 1) -> Steps:
        """`zoom` multiplies the `scale`."""
        pads = [
            {
                'type': 'Pad',
                key: getattr(self, ours),
                'pad_val': {'img': self.pad_value, 'seg': 255},
            }
            for ours, key in PADDINGS.items()
            if getattr(self, ours)
        ]
        if not (self.size or self.scale):
            return pads
        resize = {
            'type': 'Resize',
            **({'scale_factor': zoom * self.scale} if self.scale else {'scale': self.size}),
            'keep_ratio': self.keep_ratio,
            'interpolation': self.interpolation,
            'backend': self.backend,
        }
        return [*pads, resize] if self.pad_first else [resize, *pads]
