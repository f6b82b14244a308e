"""Which files a spec's paths mean, and which of them it may touch."""

from __future__ import annotations

import hashlib
import os
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path

from slang.data.bundled import BUNDLED, bundled_path
from slang.errors import Deferred, SlangError, nearest


def refuse_replacing(path: Path, inputs: Iterable[Path]) -> None:
    if os.path.exists(path) and any(map(path.samefile, filter(os.path.exists, inputs))):
        raise SlangError(f"This run reads `{path.name}`, so it may not replace it.", "Write to another name.")


@dataclass
class Files:
    """Paths are relative to `folder`. `allowed` is True for any file, False for none, or a folder.

    `promised` has the files that statements checked so far will write.
    """

    folder: Path
    allowed: bool | Path = True
    read: dict[str, Path] = field(default_factory=dict)
    promised: set[Path] = field(default_factory=set)
    written: set[Path] = field(default_factory=set)

    def source(self, name: str) -> Path:
        path = bundled_path(name) or self._permitted(name)
        if path in self.promised:
            raise Deferred
        if not os.path.exists(path):
            raise SlangError(f"There is no file `{name}`.", self._hint(name, path))
        if path not in self.written:
            self.read[name] = path
        return path

    def destination(self, name: str) -> Path:
        path = self._permitted(name)
        refuse_replacing(path, self.read.values())
        if os.path.isdir(path):
            raise SlangError(f"`{name}` is a folder.", "Name a file to write.")
        if not os.path.isdir(path.parent):
            raise SlangError(f"There is no folder for `{name}`.", "Make the folder first.")
        return path

    def checksums(self) -> dict[str, str]:
        sums = {}
        for name, path in self.read.items():
            if os.path.isfile(path):
                with path.open("rb") as file:
                    sums[name] = hashlib.file_digest(file, "sha256").hexdigest()
        return sums

    def _permitted(self, name: str) -> Path:
        if self.allowed is False:
            raise SlangError(
                f"This spec may not use files, such as `{name}`.", "Bundled data sets still work."
            )
        if "\0" in name or not name:
            raise SlangError("This is not a file's name.")
        path = Path(os.path.realpath(self.folder / os.path.expanduser(name)))
        if isinstance(self.allowed, Path) and not path.is_relative_to(os.path.realpath(self.allowed)):
            raise SlangError(f"`{name}` is outside the folder that this spec may use.")
        return path

    def _hint(self, name: str, path: Path) -> str:
        beside = (
            os.listdir(path.parent) if os.path.isdir(path.parent) and os.access(path.parent, os.R_OK) else []
        )
        if close := nearest(path.name, [*beside, *BUNDLED]):
            return f"Did you mean `{close if close in BUNDLED else Path(name).with_name(close)}`?"
        return f"Paths are relative to the spec. The bundled data sets are {', '.join(BUNDLED)}."
