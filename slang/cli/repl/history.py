"""This module keeps the REPL's history in a file that only its owner can read."""

from __future__ import annotations

import os
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from platformdirs import user_state_path
from prompt_toolkit.history import FileHistory

from slang.core.passwords import masked


class PrivateHistory(FileHistory):
    """This is the history of entries. If its file cannot be used, it lasts until the REPL ends."""

    def __init__(self) -> None:
        default = user_state_path("slang", appauthor=False) / "history"
        self.path = Path(os.environ.get("SLANG_HISTORY") or default)
        super().__init__(self.path)

    def load_history_strings(self) -> Iterable[str]:
        with suppress(OSError):
            return super().load_history_strings()
        return []

    def store_string(self, string: str) -> None:
        with suppress(OSError):
            self.path.parent.mkdir(0o700, parents=True, exist_ok=True)
            os.close(os.open(self.path, os.O_CREAT | os.O_WRONLY, 0o600))
            super().store_string(masked(string))
