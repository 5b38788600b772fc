"""Datasets that write themselves as a cached COCO folder when first read."""

import io
from contextlib import redirect_stdout
from pathlib import Path
from typing import Any, ClassVar, Literal

from mmdet.datasets import CocoDataset
from mmdet.registry import DATASETS

from mmorbit.datasets.sampler import SeededByDraw
from mmorbit.errors import MMOrbitError
from mmorbit.labels.mstar import mstar_folder
from mmorbit.synthetic.go.dataset import go_folder
from mmorbit.synthetic.go.scene import CLASSES

Split = Literal['train', 'val', 'test']


class PreparedDataset(SeededByDraw, CocoDataset):
    """With `lazy_init=True`, as `DetInferencer` builds it, no file is touched."""

    def __init__(self, split: Split, **kwargs: Any) -> None:
        self.split = split
        super().__init__(**kwargs)

    def prepare(self) -> Path:
        raise NotImplementedError

    def load_data_list(self) -> list[dict[str, Any]]:
        folder = self.prepare()
        self.ann_file = str(folder / f'{self.split}.json')
        self.data_prefix = {'img': str(folder)}
        with redirect_stdout(io.StringIO()):  # pycocotools narrates its work
            return super().load_data_list()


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
