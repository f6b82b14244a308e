"""A source reads tables from one kind of file or address. Each module here declares one."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from slang.core.declaration import Declaration
from slang.core.plugins import require_among
from slang.core.registry import Registry, registry
from slang.data.textfile import plain_suffix

_OPTIONS = ("sep", "dec", "header", "names", "skip", "na", "encoding", "sheet", "table", "query", "params")


@dataclass(frozen=True, kw_only=True, eq=False)
class Source(Declaration):
    """A source reads tables. It decorates `read(location, reading)`, which yields a Raw or a data frame.

    `location` is the Path of a file, or the text of an address. It yields all the rows at once, or may yield
    batches if `reading.batch` asks for that. slang then types the columns.

    suffixes  the endings of the files that it reads, such as ".parquet"
    schemes   the schemes of the addresses that it reads, such as "postgresql"
    options   the parameters of the `read` verb that apply to it, which it finds in `reading`
    sheets    `sheets(path)` gives the column names of each table, if a file can hold several
    database  the class of one of slang's own databases, which can be asked for some rows and columns
    """

    suffixes: tuple[str, ...] = ()
    schemes: tuple[str, ...] = ()
    options: tuple[str, ...] = ()
    sheets: Callable[[Path], dict[str, list[str]]] | None = None
    database: Callable[[Any, Any], Any] | None = None
    kind = "source"
    registry = "source"

    def __post_init__(self) -> None:
        found = (*self.suffixes, *(f".{scheme}" for scheme in self.schemes))
        if (
            isinstance(self.schemes, str)
            or not found
            or any(e != Path(f"a{e}").suffix.lower() for e in found)
        ):
            raise ValueError(
                'A source needs lower-case `suffixes` or `schemes`, such as `(".dat",)` or `("s3",)`.'
            )
        for option in self.options:
            require_among("options", option, _OPTIONS)

    @property
    def names(self) -> tuple[str, ...]:
        return *super().names, *self.suffixes, *self.schemes


SOURCES: Registry[Source] = registry("source")


def is_address(name: str) -> bool:
    """Tell whether a name starts with `scheme://` for a scheme that some source reads."""
    scheme, mark, _ = name.lower().partition("://")
    return bool(mark and (found := SOURCES.find(scheme)) and scheme in found.schemes)


def source_of(location: Path | str) -> Source:
    """Return the source for an address or a file. A file with an unknown suffix is delimited text."""
    if isinstance(location, str):
        return SOURCES[location.lower().partition("://")[0]]
    return SOURCES.find(plain_suffix(location) or ".txt") or SOURCES[".txt"]


def sheets(path: Path) -> dict[str, list[str]]:
    """Return the column names of each sheet, if the file is a workbook."""
    headers = source_of(path).sheets
    return headers(path) if headers else {}
