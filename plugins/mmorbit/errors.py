"""The error that users can act on."""


class MMOrbitError(Exception):
    """One line that names the cause and the next step; commands print it with no traceback."""
