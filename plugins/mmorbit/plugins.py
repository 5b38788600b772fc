"""Registers mmorbit's components: `custom_imports = dict(imports=['mmorbit.plugins'])`."""

from mmorbit.compat.requirements import require_stack

require_stack()

from mmorbit import datasets, engine, models, transforms  # noqa: E402, F401
