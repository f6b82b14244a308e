"""The REPL. What the prompt needs is imported first, and the rest behind it."""

from __future__ import annotations

import signal
import sys
from argparse import Namespace


def main(arguments: Namespace) -> int:
    if sys.stdin is None or not sys.stdin.isatty():
        from slang.repl.shell import Shell

        return Shell().run_stream(sys.stdin.buffer) if sys.stdin else 0
    from slang.repl.terminal import Terminal

    terminal = Terminal()
    signal.signal(signal.SIGINT, terminal.interrupt)
    # Ctrl-C only stops a statement, so SIGTERM needs an exception of its own.
    signal.signal(signal.SIGTERM, lambda number, frame: sys.exit())
    try:
        terminal.converse()
    except SystemExit:
        raise KeyboardInterrupt from None
    return 0
