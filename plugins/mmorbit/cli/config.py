"""Print the self-contained config that training would use."""

import argparse
import sys
from functools import partial

from mmorbit.api.arguments import source_of
from mmorbit.cli.shared import add_recipe_arguments, keywords_of, reading_of
from mmorbit.compat.requirements import require_stack

add_arguments = add_recipe_arguments


def run(options: argparse.Namespace) -> None:
    require_stack()
    from mmorbit.autoconfig import training
    from mmorbit.autoconfig.loading import load_recipe
    from mmorbit.compat.device import using_device

    settings = training.as_options(options.batch_size, options.seed)
    settings |= keywords_of(options)['cfg_options']
    config, chosen = load_recipe(options.recipe, settings, options.work_dir)
    config.launcher, source = options.launcher, source_of(options.data, reading_of(options))
    wishes = training.Wishes(
        options.start,
        options.fit_anchors,
        options.epochs,
        options.backbone,
        rotated=options.rotated,
    )
    with using_device(options.device):
        training.prepare_training(config, chosen, source, wishes, partial(print, file=sys.stderr))
    print(config.pretty_text)
