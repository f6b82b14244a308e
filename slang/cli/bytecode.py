"""This module keeps the bytecode of dataclasses' methods, which Python otherwise compiles in every process.

That compiling is a fifth of a small run. Only the command does this, as the process is then slang's own.
"""

from __future__ import annotations

import dataclasses
import marshal
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any

_NAME = f"dataclasses.{sys.implementation.cache_tag}.{sys.flags.optimize}.cache"
_PATH = os.path.join(os.path.dirname(__file__), "__pycache__", _NAME)


@contextmanager
def keeping_dataclass_bytecode(path: str = _PATH) -> Iterator[None]:
    try:
        with open(path, "rb") as file:
            known = dict(marshal.loads(file.read()))
    except (OSError, EOFError, ValueError, TypeError):
        known = {}
    before = len(known)

    def run(source: str, *namespaces: Any) -> None:
        if source not in known:
            known[source] = marshal.dumps(compile(source, "<string>", "exec", dont_inherit=True))
        exec(marshal.loads(known[source]), *namespaces)

    # `dataclasses` gives each method's text to `exec`, and finds this before the built-in one.
    vars(dataclasses)["exec"] = run
    try:
        yield
    finally:
        del vars(dataclasses)["exec"]
        if len(known) > before:
            with suppress(OSError):
                with open(partial := f"{path}.{os.getpid()}", "wb") as written:
                    written.write(marshal.dumps(dict(known)))
                os.replace(partial, path)
