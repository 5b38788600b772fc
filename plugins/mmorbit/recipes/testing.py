"""Pairs a config's test data with a trained model."""

from collections.abc import Callable

from mmengine.config import Config

from mmorbit.engine.export import BOOKKEEPING_STEPS, dataset_of
from mmorbit.engine.report_hook import read_record
from mmorbit.engine.trained import TrainedModel
from mmorbit.errors import MMOrbitError
from mmorbit.fitting.scale import WINDOW
from mmorbit.imagery.radiometry import Rule, rule_of
from mmorbit.recipes import folder
from mmorbit.recipes.loading import as_folder, use_mstar
from mmorbit.survey import DataSource, cached_survey
from mmorbit.survey.imagery import choose_rule
from mmorbit.survey.summary import short_summary
from mmorbit.weights.portable import framing_of


def prepare_test(
    config: Config,
    trained: TrainedModel,
    source: DataSource | None,
    split: str | None,
    say: Callable[[str], None],
) -> None:
    """A portable model's network and preprocessing replace the config's."""
    config.load_from, config.resume = None, False
    if described := trained.description:
        config.model = described.network
        dataset = dataset_of(config, 'test')
        bookkeeping = [step for step in dataset['pipeline'] if step['type'] in BOOKKEEPING_STEPS]
        dataset['pipeline'] = described.preprocessing + bookkeeping
    if source and not use_mstar(config, source):
        _test_on_folder(config, trained, source, say)
    if split:
        dataset_of(config, 'test')['split'] = split


def _test_on_folder(
    config: Config, trained: TrainedModel, source: DataSource, say: Callable[[str], None]
) -> None:
    dataset = dataset_of(config, 'test')
    if not trained.description and dataset['type'] != 'FolderDataset':
        raise MMOrbitError(
            f'{trained.path} does not say how it reads images. Test model.safetensors, or give '
            "the run's run_config.py as the config."
        )
    source = as_folder(source, dataset['pipeline'])
    survey = cached_survey(source.root, source.labels, source.negatives)
    # A model of the built-in sets has no rule: it saw 8-bit pictures as they are.
    as_they_are = Rule(optical=all(probe.plain or probe.error for probe in survey.probes.values()))
    start = rule_of(dataset['pipeline']) or as_they_are
    rule = choose_rule(survey, source.units, source.band, start)
    survey.raise_errors()
    say(short_summary(survey, rule))
    framing = framing_of(dataset['pipeline'])
    stored = trained.description.window if trained.description else dataset['window']
    trained_on = read_record(trained.path.parent).get('data')
    split = folder.default_test_split(survey, trained_on == str(survey.root))
    classes = trained.classes or dataset['metainfo']['classes']
    if masks := folder.predicts_masks(config):
        folder.require_outlines(survey)
    window = stored or (None if masks else max(framing[0].get('scale', [WINDOW])))
    folder.use_folder(config, source, classes, rule, framing, window, split)


def add_flipped_views(config: Config) -> None:
    """Test-time augmentation: the config's own `tta_pipeline`, or else a mirror image."""
    if folder.predicts_masks(config):
        raise MMOrbitError('mmdet merges views of boxes only. Leave out --tta.')
    dataset = dataset_of(config, 'test')
    *steps, pack = dataset['pipeline']
    keys = pack.get('meta_keys', ('img_id', 'img_path', 'ori_shape', 'img_shape', 'scale_factor'))
    views = [
        [{'type': 'RandomFlip', 'prob': prob} for prob in (0.0, 1.0)],
        [{**pack, 'meta_keys': (*keys, 'flip', 'flip_direction')}],
    ]
    # mmdet undoes a flip about the image's own width, so any padding has to follow it.
    before = [step for step in steps if step['type'] != 'Pad']
    views[1:1] = [[step] for step in steps if step['type'] == 'Pad']
    mirrored = [*before, {'type': 'TestTimeAug', 'transforms': views}]
    dataset['pipeline'] = config.get('tta_pipeline', mirrored)
    merger = {'type': 'DetTTAModel', 'tta_cfg': config.model.get('test_cfg')}
    config.model = {**config.get('tta_model', merger), 'module': config.model}
