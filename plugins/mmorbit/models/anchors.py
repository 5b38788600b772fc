"""Default boxes with chosen aspect ratios."""

from collections.abc import Sequence

import torch
from mmdet.models.task_modules import AnchorGenerator
from mmdet.registry import TASK_UTILS
from torch import Tensor

from mmorbit.ops.anchors import PAPER_RATIOS, PAPER_SCALE_RANGE, box_shapes


@TASK_UTILS.register_module()
class AspectRatioAnchorGenerator(AnchorGenerator):
    """SSD's default boxes, spread evenly over a square input whatever the maps' strides.

    Each cell has one box for each ratio, and a square midway to the next level's scale.

    Args:
        input_size: Side of the network's input, in pixels.
        num_levels: Number of feature maps.
        scale_range: Box side on the finest and the coarsest map, as a fraction of the input.
        ratios: Width over height (mmdet's own generators take height over width).
        scales: For each map, its box sides as fractions of the input. They replace `scale_range`,
            and a cell then has one box for each scale and ratio.

    Example:
        >>> sizes = [(side, side) for side in (38, 19, 10, 5, 3, 1)]
        >>> sum(map(len, AspectRatioAnchorGenerator().grid_priors(sizes, device='cpu')))
        11640
    """

    def __init__(
        self,
        input_size: int = 600,
        num_levels: int = 6,
        scale_range: tuple[float, float] = PAPER_SCALE_RANGE,
        ratios: Sequence[float] = PAPER_RATIOS,
        scales: Sequence[Sequence[float]] | None = None,
    ) -> None:
        if num_levels < 2 or not 0 < scale_range[0] <= scale_range[1] or min(ratios) <= 0:
            raise ValueError(
                'Need two or more levels, rising positive scales and positive ratios; got '
                f'num_levels={num_levels}, scale_range={scale_range}, ratios={ratios}.'
            )
        if scales is not None and len(scales) != num_levels:
            raise ValueError(f'Got scales for {len(scales)} maps, but num_levels={num_levels}.')
        self.input_size = input_size
        shapes = box_shapes(num_levels, ratios, scale_range, scales) * input_size
        self.shapes = torch.from_numpy(shapes).float()
        # The base class counts levels by their strides; placement here does not use them.
        super().__init__(strides=[1] * num_levels, ratios=list(ratios), scales=[1])

    def gen_base_anchors(self) -> list[Tensor]:
        return list(torch.cat([-self.shapes, self.shapes], dim=2) / 2)

    def single_level_grid_priors(
        self,
        featmap_size: tuple[int, int],
        level_idx: int,
        dtype: torch.dtype = torch.float32,
        device: torch.device | str = 'cuda',
    ) -> Tensor:
        """Boxes as (x1, y1, x2, y2) in input pixels, row by row and cell by cell."""
        rows, columns = ((torch.arange(n) + 0.5) * self.input_size / n for n in featmap_size)
        centres = torch.cartesian_prod(rows, columns).flip(1).repeat(1, 2)
        return (centres[:, None] + self.base_anchors[level_idx]).flatten(0, 1).to(device, dtype)

    def valid_flags(
        self,
        featmap_sizes: Sequence[tuple[int, int]],
        pad_shape: Sequence[int],
        device: torch.device | str = 'cuda',
    ) -> list[Tensor]:
        if tuple(pad_shape[:2]) != (self.input_size, self.input_size):
            raise ValueError(
                f'The anchors are laid out for input_size={self.input_size}, but the pipeline '
                f'gives {tuple(pad_shape[:2])} images. Make the two agree.'
            )
        return [
            torch.ones(rows * columns * count, dtype=torch.bool, device=device)
            for (rows, columns), count in zip(featmap_sizes, self.num_base_priors, strict=True)
        ]

    def __repr__(self) -> str:
        return f'{type(self).__name__}(input_size={self.input_size}, shapes={self.shapes.tolist()})'
