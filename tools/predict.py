"""The same as `mmorbit predict`."""

import sys

from mmorbit.cli import main

if __name__ == '__main__':
    sys.exit(main(['predict', *sys.argv[1:]]))
