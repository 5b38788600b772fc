"""The same as `mmorbit train`."""

import sys

from mmorbit.cli import main

if __name__ == '__main__':
    sys.exit(main(['train', *sys.argv[1:]]))
