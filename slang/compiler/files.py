"""This module decides which files a spec's paths mean, and which of them it may touch."""

from __future__ import annotations

import hashlib
import os
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, field
from fnmatch import fnmatch
from pathlib import Path

from slang.core.errors import SlangError, nearest
from slang.core.passwords import Variable, passwords_in
from slang.data.bundled import BUNDLED, bundled_path
from slang.data.fileset import FileSet, Location, file_set, fixed_start, is_set
from slang.data.formats import is_address


def refuse_replacing(path: Path, inputs: Iterable[Path]) -> None:
    if _is_among(path, inputs):
        raise SlangError(f"This run reads `{path.name}`, so it may not replace it.", "Write to another name.")


def _is_among(path: Path, others: Iterable[Path]) -> bool:
    return os.path.exists(path) and any(map(path.samefile, filter(os.path.exists, others)))


@dataclass
class Files:
    """This is the record of the files that one run reads and writes.

    Paths are relative to `folder`. `allowed` is True for any file, False for none, or a folder.

    read      the files that this run has read, by the names that the spec gave them
    promised  the files that the statements checked so far will write
    written   the files that this run has written
    earlier   the files that earlier runs of the session wrote, which do not count as inputs
    inputs    the files that earlier runs of the session read, which may not be replaced
    named     every name that the spec has given for a file
    spec      the spec's own file
    page      the page that is written when the run ends
    """

    folder: Path
    allowed: bool | Path = True
    read: dict[str, Path] = field(default_factory=dict)
    promised: set[Path] = field(default_factory=set)
    written: set[Path] = field(default_factory=set)
    earlier: set[Path] = field(default_factory=set)
    inputs: set[Path] = field(default_factory=set)
    named: set[str] = field(default_factory=set)
    spec: Path | None = None
    page: Path | None = None

    def is_promised(self, name: object) -> bool:
        """Return whether a value names a file that the spec will have written by the time it is read."""
        if not (self.promised and isinstance(name, str) and name and "\0" not in name):
            return False
        if not is_set(name, path := self._resolved(name)):
            return path in self.promised
        if os.path.isdir(path):
            return any(each.is_relative_to(path) for each in self.promised)
        return any(fnmatch(str(each), str(path).replace("**/", "*")) for each in self.promised)

    def check_environment(self) -> None:
        if self.allowed is not True:
            raise SlangError("This spec's use of files is restricted, so it may not use `env`.")

    def source(self, name: str | Variable) -> Location:
        """Return the file or files to read, or the name itself if it is an address that some source reads."""
        if isinstance(name, Variable):
            return self._from_environment(name.name)
        if is_address(name):
            if self.allowed is not True:
                raise SlangError("This spec's use of files is restricted, so it may not read an address.")
            if passwords_in(name):
                hint = 'Put the address in an environment variable, and write `read(env("SHOP_URL"), ...)`.'
                raise SlangError("A password does not belong in a spec.", hint)
            return name
        path = bundled_path(name) or self._permitted(name)
        self.named.add(name)
        if is_set(name, path) and "://" not in name:
            return self._file_set(name)
        if not os.path.exists(path):
            if "://" in name:  # It may hold a password.
                raise SlangError(
                    "slang cannot read an address of this kind.", "It reads files, and `postgresql://`."
                )
            raise SlangError(f"There is no file `{name}`.", self._hint(name, path))
        self._record(name, path)
        return path

    def _from_environment(self, variable: str) -> Location:
        self.check_environment()
        if not (value := os.environ.get(variable, "").strip()):
            raise SlangError(f"The environment variable `{variable}` is not set.")
        if is_address(value):
            return value
        # The usual errors would show the value, which may be a mistyped address with its password.
        with suppress(SlangError):
            return self.source(value)
        hint = "An address is written as postgresql://user:password@host/database."
        raise SlangError(
            f"The environment variable `{variable}` holds neither an address nor a file's name.", hint
        )

    def _file_set(self, name: str) -> FileSet:
        found = file_set(name, self.folder, self._permitted)
        start = self._resolved(fixed_start(name))
        for part in found.parts:
            self._record(part.name, part.path)
            # A new file changes its folder, which is how `--watch` sees it.
            self.read |= {str(each): each for each in part.path.parents if each.is_relative_to(start)}
        return found

    def _record(self, name: str, path: Path) -> None:
        if path not in self.written and path not in self.earlier:
            self.read[name] = path

    def destination(self, name: str) -> Path:
        """Return where to write. Refuse a path that would lose a file, or that is sure to fail."""
        path = self._permitted(name)
        self.named.add(name)
        refuse_replacing(path, filter(None, [*self.read.values(), *self.inputs, self.spec]))
        if path in self.promised or path == self.page or _is_among(path, self.written):
            raise SlangError(f"This run writes `{name}` twice.", "Give each output a name of its own.")
        if os.path.isdir(path):
            raise SlangError(f"`{name}` is a folder.", "Name a file to write.")
        if not os.path.isdir(path.parent):
            raise SlangError(f"There is no folder for `{name}`.", "Make the folder first.")
        if path.suffix.lower() != Path(name).suffix.lower():
            raise SlangError(f"`{name}` is a link to `{path.name}`, a file of another format.")
        if not os.access(path.parent, os.W_OK):
            raise SlangError(f"Cannot write `{name}`: its folder is read-only.")
        if os.path.exists(path) and not (os.path.isfile(path) and os.access(path, os.W_OK)):
            raise SlangError(f"Cannot write `{name}`: it is read-only, or not an ordinary file.")
        return path

    def checksums(self) -> dict[str, str]:
        sums = {}
        for name, path in self.read.items():
            if os.path.isfile(path):
                with path.open("rb") as file:
                    sums[name] = hashlib.file_digest(file, "sha256").hexdigest()
        return sums

    def _resolved(self, name: str) -> Path:
        return Path(os.path.realpath(self.folder / os.path.expanduser(name)))

    def _permitted(self, name: str) -> Path:
        if self.allowed is False:
            raise SlangError(
                f"This spec may not use files, such as `{name}`.", "Bundled data sets still work."
            )
        if "\0" in name or not name:
            raise SlangError("This is not a file's name.")
        path = self._resolved(name)
        if isinstance(self.allowed, Path) and not path.is_relative_to(os.path.realpath(self.allowed)):
            raise SlangError(f"`{name}` is outside the folder that this spec may use.")
        return path

    def _hint(self, name: str, path: Path) -> str:
        beside = (
            os.listdir(path.parent) if os.path.isdir(path.parent) and os.access(path.parent, os.R_OK) else []
        )
        same_stem = (each for each in sorted(beside) if Path(each).stem == path.stem)
        if close := nearest(path.name, beside) or next(same_stem, None) or nearest(path.stem, BUNDLED):
            return f"Did you mean `{close if close in BUNDLED else Path(name).with_name(close)}`?"
        return f"Paths are relative to the spec. The bundled data sets are {', '.join(BUNDLED)}."
