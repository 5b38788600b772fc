"""Print the self-contained config that training would use."""

import argparse
import sys

from mmorbit.cli.shared import add_config_arguments, add_recipe_arguments, config_from, fit_recipe


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_config_arguments(parser)
    add_recipe_arguments(parser)


def run(options: argparse.Namespace) -> None:
    fit_recipe(config := config_from(options), options, lambda text: print(text, file=sys.stderr))
    print(config.pretty_text)
