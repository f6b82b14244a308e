"""This module tells whether a source has changed between two readings."""

from __future__ import annotations

import os
from dataclasses import dataclass
from pathlib import Path

from slang.core.errors import RunAborted


@dataclass(frozen=True)
class Stamp:
    """A stamp tells whether a file has changed. One with no bytes is like one that is not there."""

    path: Path
    state: tuple[int, int] | None

    @staticmethod
    def of(path: Path) -> Stamp:
        found = path.stat() if os.path.exists(path) else None
        return Stamp(path, (found.st_size, found.st_mtime_ns) if found and found.st_size else None)

    def check(self, shown: str) -> None:
        if not os.path.exists(self.path.parent):
            raise RunAborted(
                f"The folder of {shown} is not there.", "A cluster's workers need it at the same path."
            )
        if Stamp.of(self.path) != self:
            raise SourceChanged(f"{shown} changed while it was in use.", "Read it again.")


class SourceChanged(RunAborted):
    """This error says that a source was read twice, and had other rows the second time."""
