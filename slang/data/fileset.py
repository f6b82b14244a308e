"""A file set is the files that a pattern or a folder stands for, which are read as one table."""

from __future__ import annotations

import glob
import os
import re
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import TypeAlias
from urllib.parse import unquote

from slang.core.errors import SlangError, listing
from slang.data.formats import source_of
from slang.data.textfile import plain_suffix

_IN_FOLDERS = (".csv", ".tsv", ".parquet", ".pq")
_WILDCARD = re.compile(r"[*?]|\[.+\]")
_NO_VALUE = "__HIVE_DEFAULT_PARTITION__"


@dataclass(frozen=True)
class Part:
    """A part is one file of a set. `name` is its path as the spec would give it."""

    name: str
    path: Path

    @property
    def keys(self) -> dict[str, str]:
        """Return the values that its folders give to all its rows, as `year=2024` does."""
        pairs = (folder.partition("=") for folder in Path(self.name).parent.parts)
        return {
            unquote(key): unquote(value.replace(_NO_VALUE, "")) for key, is_, value in pairs if key and is_
        }


@dataclass(frozen=True)
class FileSet:
    """These are files of one format, in the order of their names. `name` is the pattern or the folder."""

    name: str
    parts: tuple[Part, ...]


# A table comes from a file, an address or a set of files.
Location: TypeAlias = Path | str | FileSet


def is_set(name: str, path: Path) -> bool:
    """Tell whether a name is a folder or a pattern. A file that has the very name is neither."""
    return os.path.isdir(path) or (bool(_WILDCARD.search(name)) and not os.path.exists(path))


def fixed_start(name: str) -> str:
    """Return the folder in which the search for a pattern starts."""
    return os.path.dirname(name[: found.start()]) if (found := _WILDCARD.search(name)) else name


def file_set(name: str, folder: Path, permitted: Callable[[str], Path]) -> FileSet:
    """Find the files of a pattern or a folder, relative to `folder`. `permitted` resolves or refuses each."""
    given = os.path.expanduser(name)
    whole = os.path.isdir(folder / given)
    start = given if whole else fixed_start(given)
    permitted(start or ".")
    if os.path.isdir(folder / start / "_delta_log"):
        hint = "Its folder keeps deleted rows too. Export the table as plain Parquet."
        raise SlangError(f"`{name}` is a Delta table, which slang cannot read.", hint)
    found = []
    for match in [given] if whole else glob.glob(given, root_dir=folder, recursive=True):
        permitted(match)
        found += _within(match, folder) if os.path.isdir(folder / match) else [match]
    # Spark and Hive keep their own records, and unfinished work, under names that start with `_`.
    names = [
        each for each in found if "/_" in f"/{name}" or not _is_private(os.path.relpath(each, start or "."))
    ]
    parts = {(path := permitted(each)): Part(each, path) for each in sorted(names, key=_in_order)}
    if not parts:
        what = f"The folder `{name}` has no CSV or Parquet file." if whole else f"No file matches `{name}`."
        raise SlangError(what, 'Paths are relative to the spec. A pattern is written as "sales/*.csv".')
    if len(formats := {source_of(path).name: part.name for path, part in parts.items()}) > 1:
        hint = 'Choose one format with a pattern, such as "sales/**/*.parquet".'
        raise SlangError(f"`{name}` has files of several formats, such as {listing(formats.values())}.", hint)
    return FileSet(name, tuple(parts.values()))


def _within(name: str, folder: Path) -> list[str]:
    found = glob.glob(os.path.join(glob.escape(name), "**"), root_dir=folder, recursive=True)
    return [
        each for each in found if plain_suffix(Path(each)) in _IN_FOLDERS and os.path.isfile(folder / each)
    ]


def _is_private(name: str) -> bool:
    return any(each.startswith("_") and "=" not in each for each in Path(name).parts)


def _in_order(name: str) -> tuple[list[str | int], str]:
    """Return a key that puts `part-2` before `part-10`."""
    return [int(piece) if at % 2 else piece for at, piece in enumerate(re.split("([0-9]+)", name))], name
