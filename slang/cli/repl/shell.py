"""This module carries out what is entered in the REPL, from a terminal or a pipe."""

from __future__ import annotations

import io
import os
import shutil
import sys
import tempfile
import webbrowser
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import IO

from slang.cli.printing import Printer
from slang.cli.repl.commands import COMMANDS, CommandCall, commands_help, is_command, parse_command
from slang.cli.repl.entries import entries
from slang.cli.repl.recording import RecordingSession
from slang.cli.repl.transcript import spec_of
from slang.compiler.files import Files, refuse_replacing
from slang.core import limits
from slang.core.errors import SlangError, counted, listing
from slang.core.params import PAGE_FILE, SPEC_FILE, OutputName
from slang.editor.about import about_value
from slang.engine.store.location import cache_folder
from slang.render.text import visible
from slang.reports.blocks import Shown, Text
from slang.reports.output import Diagnostic, Output, Section
from slang.syntax.source import read_source

MOST_COLUMNS = 40


class Shell:
    """The shell runs entries. `status` is the worst exit status so far, and `:quit` sets `over`."""

    def __init__(self) -> None:
        self.printer = Printer("text")
        self.session = RecordingSession(
            cache=cache_folder(), checksums=True, progress=self.printer.progress, say=self.say
        )
        self.shown: list[Section] = []
        self.checksums: dict[str, str] = {}
        self.seeds: list[int] = []
        self.status = 0
        self.over = False

    def run_stream(self, stream: IO[bytes]) -> int:
        for line, entry in entries(_lines(stream)):
            self.enter(entry, "stdin", line)
            if self.over:
                break
        return self.status

    def enter(self, entry: str, name: str = "input", line: int = 1) -> None:
        """Run a command or some statements, and print whatever goes wrong."""
        try:
            if is_command(entry):
                command = parse_command(entry)
                getattr(self, f"_{command.name}")(command)
            else:
                self._statements(entry, name, line, Path())
        except BrokenPipeError:
            raise
        except Exception as error:
            self.status = max(self.status, self.printer.fail(error))
        sys.stdout.flush()

    def say(self, message: str) -> None:
        self.printer.say(visible(message))

    def _statements(self, source: str, name: str, line: int, folder: Path) -> None:
        self.session.folder = folder
        with self.printer.waiting():
            output = self.session.run(source, name, show=self._show)
        self.checksums |= output.checksums
        self.seeds += output.seeds
        output.source = "\n" * (line - 1) + output.source
        output.errors = [_lowered(error, line - 1) for error in output.errors]
        self.status = max(self.status, self.printer.finish(output))

    def _show(self, section: Section) -> None:
        self.shown.append(section)
        self.printer.section(section)

    def _quit(self, command: CommandCall) -> None:
        self.over = True

    def _help(self, command: CommandCall) -> None:
        from slang.session.help import help_text

        topic, width = command.argument.removeprefix(":"), min(shutil.get_terminal_size().columns, 100)
        if not topic:
            print(help_text(None, width).replace("`slang help NAME`", "`?NAME`"), commands_help(), sep="\n\n")
        elif topic in COMMANDS and (topic != "save" or command.argument != topic):
            print(commands_help())
        else:
            print(help_text(topic, width))
        print()

    def _list(self, command: CommandCall) -> None:
        state = self.session.state
        lines = [f"{name} is {about_value(value)}." for name, value in state.bindings.items()]
        if state.table is not None:
            columns = listing(state.table.columns, MOST_COLUMNS)
            lines.append(f"The data is {about_value(state.table)}: {columns}.")
        lines = [*(lines or ["Nothing is defined yet."]), f"The seed is {state.seed}."]
        self.printer.section(Section(1, Shown((), tuple(map(Text, lines)))))

    def _run(self, command: CommandCall) -> None:
        path = Path(os.path.expanduser(_file_name(command)))
        self._statements(read_source(path, command.argument), command.argument, 1, path.parent)

    def _save(self, command: CommandCall) -> None:
        path = self._destination(command, SPEC_FILE)
        if not self.session.worked:
            raise SlangError("No statement has worked yet, so there is nothing to save.")
        folder = Path(os.path.expanduser(command.argument)).parent
        _write(path, spec_of(self.session.worked, folder))
        self.say(f"Saved {counted(len(self.session.worked), 'statement')} to {command.argument}.")

    def _report(self, command: CommandCall) -> None:
        from slang.render.html import render_page

        if not any(section.shown for section in self.shown):
            raise SlangError("Nothing has been shown yet.", "A bound study shows when you type its name.")
        path = self._destination(command, PAGE_FILE) if command.argument else None
        source, seeds = spec_of(self.session.worked, Path()), list(dict.fromkeys(self.seeds))
        page = render_page(Output(source, "session", seeds, self.shown, checksums=self.checksums))
        path = path or Path(tempfile.mkdtemp(prefix="slang-"), "report.html")
        _write(path, page)
        opened = not command.argument and webbrowser.open(path.as_uri())
        self.say(f"{'Opened' if opened else 'Wrote'} {command.argument or path}")

    def _destination(self, command: CommandCall, name: OutputName) -> Path:
        path = Files(Path()).destination(_file_name(command))
        refuse_replacing(path, self.session.inputs)
        name.require(command.argument)
        if os.path.lexists(path) and not command.force:
            hint = f"Choose another name, or replace it with `:{command.name}! {command.argument}`."
            raise SlangError(f"`{command.argument}` already exists.", hint)
        return path


def _file_name(command: CommandCall) -> str:
    if not command.argument or "\0" in command.argument:
        raise SlangError(f"`:{command.name}` needs a file's name.", f"Write `:{command.name} analysis.sl`.")
    return command.argument


def _write(path: Path, text: str) -> None:
    from slang.data.write import atomic

    with atomic(path) as temporary:
        temporary.write_text(text, "utf-8", "replace")


def _lowered(error: Diagnostic, lines: int) -> Diagnostic:
    return replace(
        error, line=error.line and error.line + lines, end_line=error.end_line and error.end_line + lines
    )


def _lines(stream: IO[bytes]) -> Iterator[str]:
    longest = 4 * limits.SPEC_CHARACTERS
    while line := stream.readline(longest):
        if len(line) == longest:
            raise SlangError(f"A line is longer than the limit of {limits.SPEC_CHARACTERS:,} characters.")
        yield read_source(io.BytesIO(line), "standard input").removesuffix("\n")
