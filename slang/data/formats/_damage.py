"""This module turns the many ways in which a library fails on a damaged file into one error."""

from collections.abc import Iterator
from contextlib import contextmanager

from slang.core.errors import SlangError
from slang.data.cells import Reading


@contextmanager
def read_as(kind: str, reading: Reading) -> Iterator[None]:
    try:
        yield
    except (SlangError, MemoryError, PermissionError):
        raise
    except Exception as error:
        cause = str(error).partition("\n")[0][:200].rstrip(".") or "it is damaged"
        hint = "Check that the file is whole, and that the end of its name fits what is in it."
        raise SlangError(f"Cannot read {reading.source} as {kind}: {cause}.", hint) from None
