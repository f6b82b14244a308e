"""This module holds BLAS to one thread and hides warnings, but only while slang works for a program."""

from __future__ import annotations

import atexit
import functools
import gc
import inspect
import threading
import warnings
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from contextvars import ContextVar
from typing import Any

import numpy as np

from slang.api.errors import diagnosed
from slang.core.notes import Note, doubts, merged

_OBJECTS_A_COLLECTION = 250_000
_inside = ContextVar("inside", default=False)


class _WhileInside(type):
    """This metaclass makes a warning category match every warning, but only while slang is running."""

    def __subclasscheck__(cls, category: type) -> bool:
        return _inside.get()


class _SlangsOwn(Warning, metaclass=_WhileInside):
    """This category matches every warning raised by slang's work, and none of the host's other threads.

    `warnings.catch_warnings` would silence those too, and is not safe when threads overlap.
    """


_FILTER = ("ignore", None, _SlangsOwn, None, 0)


@functools.cache
def _blas() -> Any:
    # scipy brings a BLAS of its own, which would escape the limit if it were first loaded during a run.
    import scipy.linalg  # noqa: F401
    from threadpoolctl import ThreadpoolController

    # The limits of other builds hold only for the thread that sets them, which is none of the workers.
    return ThreadpoolController().select(threading_layer="pthreads")


def _give_up_control() -> None:
    """Let any thread set the next limit on BLAS.

    threadpoolctl ignores every thread but the one that last set a limit, until that leaves a `with`.
    The last call to leave need not be on the thread of the first.
    """
    with _blas().limit():
        pass


class _Visits:
    """This counts the calls under way. The first changes the process, and the last changes it back."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._count = 0
        self._undo = ExitStack()

    def __enter__(self) -> None:
        with self._lock:
            if not self._count:
                self._undo.callback(_give_up_control)
                self._undo.callback(_blas().limit(limits=1).restore_original_limits)
                _give_up_control()
                # A wide table makes many objects and no garbage, which Python would search again and again.
                if 0 < (thresholds := gc.get_threshold())[0] < _OBJECTS_A_COLLECTION:
                    self._undo.callback(gc.set_threshold, *thresholds)
                    gc.set_threshold(_OBJECTS_A_COLLECTION)
            filters: Any = warnings.filters
            if filters[:1] != [_FILTER]:
                filters.insert(0, _FILTER)
                self._undo.callback(_unfilter, filters)
            self._count += 1

    def __exit__(self, *raised: object) -> None:
        with self._lock:
            self._count -= 1
            if not self._count:
                self._undo.close()


def _unfilter(filters: list[Any]) -> None:
    with suppress(ValueError):
        filters.remove(_FILTER)


_visits = _Visits()


@atexit.register
def _outwait_workers() -> None:
    """Wait for a stopped run's threads, as a library crashes if the process unloads BLAS while it works."""
    for thread in threading.enumerate():
        if thread.name == "slang":
            thread.join()


@contextmanager
def as_guest() -> Iterator[None]:
    """Run a block with one BLAS thread and no warnings, and raise its errors as SpecError or RunError.

    Doubts about predictions, such as unseen levels, become warnings once the outermost call is over.
    """
    found: list[Note] = []
    with ExitStack() as undo:
        if not _inside.get():
            undo.callback(_inside.reset, _inside.set(True))
            undo.callback(doubts.reset, doubts.set(found))
        with _visits, np.errstate(all="ignore"), diagnosed():
            yield
    for each in merged(found):
        warn(str(each))


def warn(message: str) -> None:
    """Raise a UserWarning at the line that called slang."""
    frame, level = inspect.currentframe(), 1
    while frame and frame.f_globals.get("__name__", "").partition(".")[0] in ("slang", "contextlib"):
        frame, level = frame.f_back, level + 1
    warnings.warn(message, stacklevel=level)
