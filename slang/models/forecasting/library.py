"""This module gives access to statsforecast, which chooses and fits the automatic forecasters."""

from __future__ import annotations

import importlib
import threading
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from types import ModuleType

from slang.core.errors import require_extra
from slang.core.parallel import checkpoint

_turn = threading.Lock()


def require_library(learner: str) -> None:
    require_extra(f"`{learner}`", "forecast", "statsforecast")


@contextmanager
def library() -> Iterator[ModuleType]:
    """Gives `statsforecast.models` to one thread at a time, with its warnings off.

    It warns about each candidate that it rejects and changes the process's warning filters, which two threads
    would not restore in order. It holds the GIL throughout, so taking turns costs nothing.
    """
    with _turn, warnings.catch_warnings():
        checkpoint()
        models = importlib.import_module("statsforecast.models")
        warnings.simplefilter("ignore")
        yield models
