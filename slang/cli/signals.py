"""This module ends a command cleanly on Ctrl-C, SIGTERM and SIGHUP."""

from __future__ import annotations

import os
import signal
import threading
import traceback
from contextlib import suppress
from types import FrameType

ENDING = tuple(getattr(signal, name) for name in ("SIGINT", "SIGTERM", "SIGHUP") if hasattr(signal, name))
RETRY_SECONDS = 0.05
TIDY_SECONDS = 3


class StopHandler:
    """This is a signal handler. The first signal raises `exception`, so the command tidies as it unwinds.

    Another signal would break into that tidying, so it only limits the time that is left for it.
    """

    def __init__(self, exception: type[BaseException]) -> None:
        self.exception = exception
        self.count = 0

    def install(self) -> None:
        for number in ENDING:
            if signal.getsignal(number) != signal.SIG_IGN:  # As under `nohup`.
                signal.signal(number, self)

    def __call__(self, number: int, frame: FrameType | None) -> None:
        if not self.count and defer(number, frame):
            return
        self.count += 1
        if self.count == 1:
            raise self.exception
        if self.count == 2:
            threading.Timer(TIDY_SECONDS, _leave).start()


def defer(number: int, frame: FrameType | None) -> bool:
    """If a signal came during an import, send it again shortly and return True.

    A library that is cut off halfway cannot load again, and may report that as an error of its own.
    """
    packages = (each.f_globals.get("__package__") for each, _ in traceback.walk_stack(frame))
    if "importlib" not in packages:
        return False
    threading.Timer(RETRY_SECONDS, os.kill, [os.getpid(), number]).start()
    return True


def _leave() -> None:
    with suppress(OSError):
        os.write(2, b"Error: Stopped.\n")
    os._exit(1)
