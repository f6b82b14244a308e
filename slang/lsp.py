"""`slang lsp`: diagnostics, completion, signatures and hover for editors."""

from __future__ import annotations

import signal
from argparse import Namespace
from importlib.util import find_spec

from slang.errors import SlangError


def main(arguments: Namespace) -> int:
    if find_spec("pygls") is None:
        hint = 'Run `pip install ".[lsp]"` in your clone of slang.'
        raise SlangError("`slang lsp` needs the package `pygls`, which is not installed.", hint)
    from slang.editing.server import serve

    # There is nothing to tidy up, and pygls would first wait for the end of its input.
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, signal.SIG_DFL)
    return serve()
