"""This module keeps the bytecode of dataclasses' methods, which Python otherwise compiles in every process.

That compiling is a fifth of a small run. Only the command does this, as the process is then slang's own.
"""

from __future__ import annotations

import dataclasses
import marshal
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from slang.core.code_files import read_code, write_code

_NAME = f"dataclasses.{sys.implementation.cache_tag}.{sys.flags.optimize}.cache"
_PATH = Path(__file__).with_name("__pycache__") / _NAME


@contextmanager
def keeping_dataclass_bytecode(path: Path = _PATH) -> Iterator[None]:
    known = marshal.loads(held) if (held := read_code(path)) else {}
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
            write_code(path, marshal.dumps(known))
