"""Finds and reads configs."""

from dataclasses import replace
from os import PathLike, fspath
from pathlib import Path
from typing import Any

import mmdet
from mmengine.config import Config

import mmorbit.plugins  # noqa: F401
from mmorbit.autoconfig.options import Options
from mmorbit.data.findings import Findings
from mmorbit.data.folder import Folder
from mmorbit.data.index import DataSource
from mmorbit.data.mstar import WINDOW_SHARE, mstar_folder
from mmorbit.data.mstar_layout import chip_files, looks_like_mstar, vehicles_under
from mmorbit.engine.access import dataset_of, preprocess_of
from mmorbit.errors import MMOrbitError
from mmorbit.model_file.preprocess import Preprocess
from mmorbit.shipped import configs_folder
from mmorbit.structures import SPLITS

STOCK = 'mmdet::'
USUAL_DEPRESSIONS = (17, 15)  # for training and for testing


def find_config(name: str) -> Path:
    """Take a file's path, the name of one of mmorbit's configs, or `mmdet::` and a path there."""
    if Path(name).is_file():
        return Path(name)
    if name.startswith(STOCK):
        folder = Path(mmdet.__file__).parent / '.mim' / 'configs'
        if not (path := folder / name.removeprefix(STOCK)).is_file():
            raise MMOrbitError(f'mmdet has no config {name}. They are under {folder}.')
        return path
    files = sorted(configs_folder().rglob('*.py'))
    shipped = {path.stem: path for path in files if '_base_' not in path.parts}
    try:
        return shipped[name.removesuffix('.py')]
    except KeyError:
        raise MMOrbitError(
            f'No config at {name}. Give a file, or one of: {", ".join(shipped)}.'
        ) from None


def load_config(name: str, options: dict[str, Any], work_dir: str | None) -> Config:
    return load_recipe(name, options, work_dir)[0]


def load_recipe(
    name: str, options: dict[str, Any], work_dir: str | PathLike[str] | None
) -> tuple[Config, Options]:
    config = Config.fromfile(path := find_config(name))
    chosen = Options(config, options)
    config.work_dir = fspath(work_dir or config.get('work_dir') or Path('work_dirs', path.stem))
    imports = config.setdefault('custom_imports', {}).get('imports', [])
    imports = [imports] if isinstance(imports, str) else imports
    config.custom_imports.imports = list(dict.fromkeys([*imports, 'mmorbit.plugins']))
    return config, chosen


def splits_of(config: Config) -> list[str]:
    return [split for split in SPLITS if config.get(f'{split}_dataloader')]


def use_mstar(config: Config, source: DataSource) -> bool:
    """Give a config of the SAR paper its chips; False if it or the folder is of another kind."""
    dataset = dataset_of(config, 'test')
    for_go = dataset['type'] == 'GODataset' and not preprocess_of(config).scale
    if source.others or (dataset['type'] != 'MSTARDataset' and not for_go):
        return False
    folder = Folder(source.root.absolute(), Findings())
    has_labels = folder.masks or folder.with_suffix('.json', '.geojson', '.xml', '.txt')
    in_doubt = has_labels or for_go
    if source.labels.format or (in_doubt and not looks_like_mstar(folder.root, folder.files)):
        return False
    if source.negatives or source.units or source.band or source.labels.fold:
        raise MMOrbitError('MSTAR chips take no --negatives, --units, --band or --fold.')
    for split in splits_of(config):
        dataset_of(config, split).update(type='MSTARDataset', data_root=str(folder.root))
    if for_go and 'train' in splits_of(config):
        steps = dataset_of(config, 'train')['pipeline']
        crop = {'type': 'RandomCrop', 'crop_type': 'relative', 'crop_size': (WINDOW_SHARE,) * 2}
        steps.insert([step['type'] for step in steps].index('Resize'), crop)
        for step in steps:
            step.pop('with_mask', None)  # the chips have boxes only
    return True


def as_folder(source: DataSource, preprocess: Preprocess) -> DataSource:
    """MSTAR chips as a labelled folder of all their vehicles; any other source stays.

    Its test chips are cut smaller than its training chips, so the model has to keep the scale.
    """
    if source.labels.format or not preprocess.scale:
        return source
    root, *others = map(_as_labelled, (source.root, *source.others))
    return replace(source, root=root, others=tuple(others))


def _as_labelled(root: Path) -> Path:
    folder = Folder(root.absolute(), Findings())
    vehicles = vehicles_under(folder.root, chip_files(folder.files))
    return mstar_folder(folder.root, vehicles, *USUAL_DEPRESSIONS) if vehicles else root
