"""This module is the command `slang lsp`, which gives editors diagnostics, completion and help."""

from __future__ import annotations

import signal
from argparse import Namespace

from slang.cli.signals import ENDING
from slang.core.errors import require_extra


def main(arguments: Namespace) -> int:
    require_extra("`slang lsp`", "lsp", "pygls")
    from slang.editor.server import serve

    # There is nothing to tidy up, and pygls would first wait for the end of its input.
    for number in ENDING:
        signal.signal(number, signal.SIG_DFL)
    return serve()
