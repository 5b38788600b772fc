"""Datasets that write themselves as a cached COCO folder when first read."""

import io
from contextlib import redirect_stdout
from pathlib import Path
from typing import Any, ClassVar, Literal, get_args

from mmdet.datasets import CocoDataset
from mmdet.registry import DATASETS

from mmorbit.data.mstar import mstar_folder
from mmorbit.data.splits import draw_from_each
from mmorbit.datasets.sampler import SeededByDraw
from mmorbit.errors import MMOrbitError
from mmorbit.synthetic.go.dataset import go_folder
from mmorbit.synthetic.go.scene import CLASSES
from mmorbit.synthetic.spacecraft import designs
from mmorbit.synthetic.spacecraft.dataset import spacecraft_folder
from mmorbit.synthetic.spacecraft.kinds import USUAL_KINDS
from mmorbit.synthetic.spacecraft.sets import Shoot
from mmorbit.synthetic.spacecraft.settings import Settings, WideSettings
from mmorbit.synthetic.spacecraft.splits import SplitBy

Split = Literal['train', 'val', 'test']


class PreparedDataset(SeededByDraw, CocoDataset):
    """With `lazy_init=True`, as `DetInferencer` builds it, no file is touched.

    `per_class` keeps that many images of each class, which `draw` seeds the choice of. An image
    counts for the class of its first target.
    """

    labels_prefix = ''

    def __init__(
        self, split: Split, per_class: int | None = None, draw: int = 0, **kwargs: Any
    ) -> None:
        self.split, self.per_class, self.draw = split, per_class, draw
        super().__init__(**kwargs)

    def prepare(self) -> Path:
        raise NotImplementedError

    def load_data_list(self) -> list[dict[str, Any]]:
        folder = self.prepare()
        self.ann_file = str(folder / f'{self.labels_prefix}{self.split}.json')
        self.data_prefix = {'img': str(folder)}
        with redirect_stdout(io.StringIO()):  # pycocotools narrates its work
            images = super().load_data_list()
        if self.per_class is None:
            return images
        labelled = [image for image in images if image['instances']]
        return draw_from_each(
            labelled, lambda image: image['instances'][0]['bbox_label'], self.per_class, self.draw
        )


@DATASETS.register_module()
class GODataset(PreparedDataset):
    """The simulated set of dihedrals, plates and cylinders. `train_images` includes validation."""

    METAINFO: ClassVar = {'classes': CLASSES}

    def __init__(
        self, train_images: int = 131, test_images: int = 230, seed: int = 0, **kwargs: Any
    ) -> None:
        self.recipe = (train_images, test_images, seed)
        super().__init__(**kwargs)

    def prepare(self) -> Path:
        return go_folder(*self.recipe)


@DATASETS.register_module()
class MSTARDataset(PreparedDataset):
    """The MSTAR chips under `data_root`; `metainfo=dict(classes=...)` picks other vehicles."""

    METAINFO: ClassVar = {'classes': ('2S1', 'D7', 'T62')}

    def __init__(
        self, train_depression: int = 15, test_depression: int = 17, **kwargs: Any
    ) -> None:
        self.depressions = (train_depression, test_depression)
        super().__init__(**kwargs)

    def prepare(self) -> Path:
        if not self.data_root:
            raise MMOrbitError('This config needs the MSTAR chips. Pass their folder with --data.')
        root = Path(self.data_root).expanduser()
        return mstar_folder(root, self.metainfo['classes'], *self.depressions)


@DATASETS.register_module()
class SpacecraftDataset(PreparedDataset):
    """Renders of the built-in spacecraft, `split_by` image as in the paper, or by spacecraft.

    Without `paper` they are of the wider range of designs, and have a body too. `models` is a
    folder of those that `configs/nasa_parts` labels, of which each gives `model_views` more.
    """

    METAINFO: ClassVar = {'classes': designs.CLASSES}

    def __init__(
        self,
        split_by: SplitBy = 'image',
        spacecraft: int = 92,
        views: int = 14,
        size: int = 512,
        seed: int = 0,
        paper: bool = True,
        models: str | None = None,
        model_views: int = 14,
        **kwargs: Any,
    ) -> None:
        if split_by not in get_args(SplitBy):
            raise MMOrbitError(f'split_by is {split_by!r}. Set it to image or spacecraft.')
        self.labels_prefix = f'{split_by}_'
        shoot = Shoot(views, seed, (Settings if paper else WideSettings)(size))
        self.recipe = (spacecraft, shoot, Path(models) if models else None, model_views)
        if not paper:
            kwargs.setdefault('metainfo', {'classes': USUAL_KINDS})
        super().__init__(**kwargs)

    def prepare(self) -> Path:
        return spacecraft_folder(*self.recipe)
