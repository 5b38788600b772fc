"""Finds and reads configs."""

from dataclasses import replace
from pathlib import Path
from typing import Any

from mmengine.config import Config

from mmorbit.engine.export import dataset_of
from mmorbit.errors import MMOrbitError
from mmorbit.labels.findings import Findings
from mmorbit.labels.folder import Folder
from mmorbit.labels.mstar import WINDOW_SHARE, mstar_folder
from mmorbit.labels.mstar_layout import looks_like_mstar, vehicles_under
from mmorbit.labels.records import SPLITS
from mmorbit.shipped import configs_folder
from mmorbit.survey import DataSource
from mmorbit.weights.portable import keeps_scale

USUAL_DEPRESSIONS = (17, 15)  # for training and for testing


def find_config(name: str) -> Path:
    """Take a file's path, or the bare name of a config that ships with mmorbit."""
    if Path(name).is_file():
        return Path(name)
    files = sorted(configs_folder().rglob('*.py'))
    shipped = {path.stem: path for path in files if '_base_' not in path.parts}
    try:
        return shipped[name.removesuffix('.py')]
    except KeyError:
        raise MMOrbitError(
            f'No config at {name}. Give a file, or one of: {", ".join(shipped)}.'
        ) from None


def load_config(name: str, options: dict[str, Any], work_dir: str | None) -> Config:
    path = find_config(name)
    config = Config.fromfile(path)
    config.merge_from_dict(options)
    config.work_dir = work_dir or config.get('work_dir') or str(Path('work_dirs', path.stem))
    imports = config.setdefault('custom_imports', {}).get('imports', [])
    imports = [imports] if isinstance(imports, str) else imports
    config.custom_imports.imports = list(dict.fromkeys([*imports, 'mmorbit.plugins']))
    return config


def use_mstar(config: Config, source: DataSource) -> bool:
    """Give a config of the SAR paper its chips; False if it or the folder is of another kind."""
    dataset = dataset_of(config, 'test')
    for_go = dataset['type'] == 'GODataset' and not keeps_scale(dataset['pipeline'])
    if dataset['type'] != 'MSTARDataset' and not for_go:
        return False
    folder = Folder(source.root.absolute(), Findings())
    has_labels = folder.masks or folder.with_suffix('.json', '.geojson', '.xml', '.txt')
    in_doubt = has_labels or for_go
    if source.labels.format or (in_doubt and not looks_like_mstar(folder.root, folder.files)):
        return False
    if source.negatives or source.units or source.band:
        raise MMOrbitError('MSTAR chips take no --negatives, --units or --band. Leave them out.')
    for split in SPLITS:
        dataset_of(config, split).update(type='MSTARDataset', data_root=str(folder.root))
    if for_go:
        steps = dataset_of(config, 'train')['pipeline']
        crop = {'type': 'RandomCrop', 'crop_type': 'relative', 'crop_size': (WINDOW_SHARE,) * 2}
        steps.insert([step['type'] for step in steps].index('Resize'), crop)
        for step in steps:
            step.pop('with_mask', None)  # the chips have boxes only
    return True


def as_folder(source: DataSource, steps: list[dict[str, Any]]) -> DataSource:
    """MSTAR chips as a labelled folder of all their vehicles; any other source stays.

    Its test chips are cut smaller than its training chips, so `steps` have to keep the scale.
    """
    if source.labels.format or not keeps_scale(steps):
        return source
    folder = Folder(source.root.absolute(), Findings())
    if not looks_like_mstar(folder.root, folder.images):
        return source
    vehicles = vehicles_under(folder.root, folder.images)
    return replace(source, root=mstar_folder(folder.root, vehicles, *USUAL_DEPRESSIONS))
