"""The API raises two exceptions, SpecError and RunError, and each carries its diagnostics."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from slang.api.text import as_text
from slang.core.errors import RunAborted, SlangError
from slang.reports.output import Diagnostic, Output

_UNWRAPPED = 500


class Diagnosed(SlangError):
    """This is an error with diagnostics. If a run raised it, `result` is the Result of what it had shown."""

    def __init__(self, diagnostics: Sequence[Diagnostic], source: str = "", name: str = "spec") -> None:
        super().__init__(diagnostics[0].message, diagnostics[0].hint)
        self.diagnostics = list(diagnostics)
        self.source = source
        self.name = name
        self.result: Any = None

    def __str__(self) -> str:
        output = Output(self.source, self.name, errors=self.diagnostics)
        return as_text(output, _UNWRAPPED).removeprefix("Error: ")

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.diagnostics, self.source, self.name)


class SpecError(Diagnosed, ValueError):
    """This error says that the spec or its input is wrong."""


class RunError(Diagnosed, RuntimeError):
    """This error says that the run broke off, or that the one model that was asked for failed."""


@contextmanager
def diagnosed(source: str = "") -> Iterator[None]:
    try:
        yield
    except Diagnosed:
        raise
    except SlangError as error:
        kind = RunError if isinstance(error, RunAborted) else SpecError
        raise kind([Diagnostic.of(part, source) for part in error.parts], source) from None
