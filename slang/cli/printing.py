"""This module prints what a command has to say."""

from __future__ import annotations

import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import cached_property
from typing import TYPE_CHECKING

from slang.core import notes
from slang.core.errors import RunAborted, SlangError, unexpected
from slang.reports.output import Diagnostic, Output, Section

if TYPE_CHECKING:
    from rich.console import Console
    from rich.progress import Progress

QUIET_SECONDS = 0.5


class Printer:
    """A printer sends results to standard output, and progress and errors to standard error."""

    def __init__(self, format: str) -> None:
        self.format = format
        self._bar: Progress | None = None
        self._quiet_since = time.monotonic()
        self._announced: set[str] = set()
        self._told: set[str] = set()

    @cached_property
    def _results(self) -> Console:
        from slang.render.console import Screen

        return Screen(sys.stdout)

    @cached_property
    def _messages(self) -> Console:
        from slang.render.console import Screen

        return Screen(sys.stderr)

    @contextmanager
    def waiting(self) -> Iterator[None]:
        """Show what is taking the time while a spec runs."""
        token = notes.listener.set(self._announce)
        self._told.clear()
        self._quiet_since = time.monotonic()
        try:
            yield
        finally:
            notes.listener.reset(token)
            self._clear()

    def progress(self, done: int, total: int) -> None:
        if self.format == "text":  # Imported now, while jobs run, this does not delay their results.
            import slang.render.terminal  # noqa: F401

        if not sys.stderr.isatty() or time.monotonic() - self._quiet_since < QUIET_SECONDS:
            return
        if self._bar is None:
            from rich import progress

            columns = (
                progress.BarColumn(),
                progress.MofNCompleteColumn(),
                "tasks",
                progress.TimeElapsedColumn(),
            )
            self._bar = progress.Progress(
                progress.SpinnerColumn(),
                "Fitting",
                *columns,
                console=self._messages,
                transient=True,
                redirect_stdout=False,
            )
            self._bar.add_task("")
            self._bar.start()
        self._bar.update(self._bar.task_ids[0], completed=done, total=total)

    def section(self, section: Section) -> None:
        if self.format == "text":
            from slang.render.terminal import render_section

            self._clear()
            section = replace(section, notes=tuple(text for text in section.notes if text not in self._told))
            self._told.update(section.notes)
            self._results.print(render_section(section, self._results.width), end="")

    def finish(self, output: Output) -> int:
        if self.format == "json":
            from slang.render.json import render_json

            print(render_json(output))
            return output.status
        if self.format == "markdown" and output.sections:
            from slang.render.markdown import render_markdown

            sys.stdout.flush()
            sys.stdout.buffer.write(render_markdown(output).encode("utf-8", "replace"))
        if output.errors:
            from slang.render.diagnostics import render_diagnostic

            for index, error in enumerate(output.errors):
                self._messages.line(bool(index))
                self._messages.print(render_diagnostic(error, output.source, output.name), end="")
        return output.status

    def fail(self, raised: BaseException) -> int:
        """Print whatever stopped a command as an error, and return the exit status."""
        error = _worded(raised)
        errors = [Diagnostic(part.message, part.hint) for part in error.parts]
        return self.finish(Output("", errors=errors, status=1 if isinstance(error, RunAborted) else 2))

    def say(self, message: str) -> None:
        from slang.render.text import visible

        self._messages.print(visible(message), style="dim")

    def _announce(self, message: str) -> None:
        if message not in self._announced:
            self._announced.add(message)
            self.say(message)

    def _clear(self) -> None:
        if self._bar:
            self._bar.stop()
        self._bar, self._quiet_since = None, time.monotonic()


def _worded(error: BaseException) -> SlangError:
    if isinstance(error, SlangError):
        return error
    if isinstance(error, KeyboardInterrupt):
        return RunAborted("Stopped.")
    if isinstance(error, OSError):
        return RunAborted(f"{error.strerror or error}.")
    return unexpected(error)
