"""The same as `mmorbit test`."""

import sys

from mmorbit.cli import main

if __name__ == '__main__':
    sys.exit(main(['test', *sys.argv[1:]]))
