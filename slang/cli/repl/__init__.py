"""This package is the REPL. It shows its prompt first, and imports the rest in the background."""

from __future__ import annotations

import logging
import signal
import sys
from argparse import Namespace

from slang.cli.signals import StopHandler


def main(arguments: Namespace) -> int:
    if not sys.stdin.isatty():
        from slang.cli.repl.shell import Shell

        return Shell().run_stream(sys.stdin.buffer)
    from slang.cli.repl.terminal import Terminal

    terminal = Terminal()
    # When the terminal hangs up, the prompt cannot restore it, and asyncio would log that with a traceback.
    logging.getLogger("asyncio").disabled = True
    # Ctrl-C only stops a statement, so the other signals need an exception of their own.
    StopHandler(SystemExit).install()
    signal.signal(signal.SIGINT, terminal.interrupt)
    try:
        terminal.loop()
    except SystemExit:
        raise KeyboardInterrupt from None
    return 0
