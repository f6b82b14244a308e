"""The REPL. What the prompt needs is imported first, and the rest behind it."""

from __future__ import annotations

import signal
import sys
import threading
from argparse import Namespace
from types import FrameType

RETRY_SECONDS = 0.05


def main(arguments: Namespace) -> int:
    if sys.stdin is None or not sys.stdin.isatty():
        from slang.repl.shell import Shell

        return Shell().run_stream(sys.stdin.buffer) if sys.stdin else 0
    from slang.repl.terminal import Terminal

    # Ctrl-C only stops a statement, so SIGTERM needs an exception of its own.
    signal.signal(signal.SIGTERM, lambda number, frame: sys.exit())
    signal.signal(signal.SIGINT, _interrupt)
    try:
        Terminal().converse()
    except SystemExit:
        raise KeyboardInterrupt from None
    return 0


def _interrupt(number: int, frame: FrameType | None) -> None:
    """Waits for an import to end, because a library that is cut off halfway cannot be imported again."""
    while frame:
        if frame.f_code.co_name == "_find_and_load":
            threading.Timer(RETRY_SECONDS, signal.raise_signal, [number]).start()
            return
        frame = frame.f_back
    raise KeyboardInterrupt
