"""A small gateway is installed without torch; what needs it says so."""

from collections.abc import Iterator
from contextlib import contextmanager

from fishguard.errors import InputError


@contextmanager
def needs_training_extra(what: str) -> Iterator[None]:
    try:
        yield
    except ModuleNotFoundError as error:
        raise InputError(
            f'{what} needs {error.name}; install it with: pip install "fishguard[train]"'
        ) from None
