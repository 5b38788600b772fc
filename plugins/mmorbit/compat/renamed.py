"""Arguments under the names that a stored `run_config.py` has for them."""

from collections.abc import Callable
from functools import wraps
from typing import Any


def renamed[F: Callable[..., None]](**names: str) -> Callable[[F], F]:
    """Maps old names to new. Of both, the later wins, as an option that is added to a config."""

    def decorate(method: F) -> Any:
        @wraps(method)
        def call(*args: Any, **kwargs: Any) -> None:
            method(*args, **{names.get(name, name): value for name, value in kwargs.items()})

        return call

    return decorate
