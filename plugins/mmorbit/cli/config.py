"""Print the self-contained config that training would use."""

import argparse
import sys

from mmorbit.cli.shared import add_config_arguments, add_recipe_arguments, training_config


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_config_arguments(parser)
    add_recipe_arguments(parser)


def run(options: argparse.Namespace) -> None:
    print(training_config(options, say=lambda text: print(text, file=sys.stderr)).pretty_text)
