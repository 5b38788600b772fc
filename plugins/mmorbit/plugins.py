"""Registers mmorbit's components: `custom_imports = dict(imports=['mmorbit.plugins'])`."""

from mmorbit.stack.requirements import require_stack

require_stack()

from mmorbit import datasets, engine, evaluation, models, transforms  # noqa: E402, F401
