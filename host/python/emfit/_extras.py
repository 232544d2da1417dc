"""The packages that only some features need."""

from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def needs_extra(extra: str) -> Iterator[None]:
    try:
        yield
    except ModuleNotFoundError as error:
        message = f"this needs {error.name}, which comes with emfit's extra [{extra}]"
        raise ModuleNotFoundError(message, name=error.name) from None
