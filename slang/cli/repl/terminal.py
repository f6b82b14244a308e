"""This module is the prompt. It imports only prompt_toolkit, so it shows while the rest is loading."""

from __future__ import annotations

import importlib
import sys
import threading
from collections.abc import Iterable
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from types import FrameType
from typing import TYPE_CHECKING

from prompt_toolkit import PromptSession
from prompt_toolkit.application import Application
from prompt_toolkit.completion import CompleteEvent, Completer, Completion
from prompt_toolkit.document import Document
from prompt_toolkit.filters import has_focus
from prompt_toolkit.formatted_text import AnyFormattedText
from prompt_toolkit.key_binding import KeyBindings, KeyPressEvent
from prompt_toolkit.lexers import PygmentsLexer
from prompt_toolkit.output import create_output
from prompt_toolkit.styles import Style

from slang.cli.repl.history import PrivateHistory
from slang.cli.signals import defer
from slang.core.version import __version__
from slang.syntax.lexer import SlangLexer

if TYPE_CHECKING:
    from slang.cli.repl.shell import Shell
    from slang.editor.surroundings import Surroundings

PROMPT = "slang> "
BANNER = f"""slang {__version__}. `?` gives help and Ctrl-D leaves. Try:
  data("iris")
  Species ~ . | rpart; knn
"""
# These are the terminal's own colours, so they suit a light or a dark background.
STYLE = Style.from_dict(
    {
        "prompt": "bold ansiblue",
        "prompt-continuation": "nobold ansibrightblack",
        "pygments.comment": "italic ansibrightblack",
        "pygments.keyword": "bold ansimagenta",
        "pygments.literal.string": "ansigreen",
        "pygments.literal.number": "ansicyan",
        "pygments.name.function": "bold",
        "pygments.name.attribute": "ansiyellow",
        "bottom-toolbar": "noreverse",
        "bottom-toolbar.text": "ansibrightblack",
        "call": "bold ansidefault",
        "current": "bold underline ansidefault",
    }
)
LOADED_LATER = ("slang.render.terminal", "slang.render.diagnostics", "slang.core.kernel")


class Terminal(Completer):
    """The terminal reads entries at the prompt and hands them to the shell.

    `loaded` is set once statements can run. Until then no other thread imports, as two could deadlock.
    """

    def __init__(self) -> None:
        self.loaded = threading.Event()
        self.loader = threading.Thread(target=self._load, daemon=True)
        self.previous = ""
        self.running = False
        self.prompt: PromptSession[str] = PromptSession(
            [("class:prompt", PROMPT)],
            multiline=True,
            prompt_continuation="... ".rjust(len(PROMPT)),
            lexer=PygmentsLexer(SlangLexer),
            style=STYLE,
            include_default_pygments_style=False,
            history=PrivateHistory(),
            completer=self,
            complete_in_thread=True,
            complete_while_typing=False,
            enable_history_search=True,
            reserve_space_for_menu=7,
            bottom_toolbar=self._toolbar,
            key_bindings=self._keys(),
            enable_suspend=True,
            output=None if sys.stdout.isatty() else create_output(always_prefer_tty=True),
        )
        self.prompt.app.after_render += self._start_loading

    @cached_property
    def shell(self) -> Shell:
        from slang.cli.repl.shell import Shell

        return Shell()

    @cached_property
    def surroundings(self) -> Surroundings:
        from slang.editor.surroundings import Surroundings

        return Surroundings(Path(), self.shell.session.state)

    def loop(self) -> None:
        print(BANNER, file=sys.stderr)
        while True:
            try:
                text = self.prompt.prompt(handle_sigint=False)
            except KeyboardInterrupt:
                continue
            except EOFError:
                return
            try:
                if text.strip() and self._enter(text):
                    return
            except KeyboardInterrupt:
                self.running = False
                print("\rStopped. What was defined is kept.", file=sys.stderr)

    def interrupt(self, number: int, frame: FrameType | None) -> None:
        """Stop a statement. A second Ctrl-C does not break into the tidying after the first."""
        if self.running and not isinstance(sys.exception(), KeyboardInterrupt) and not defer(number, frame):
            raise KeyboardInterrupt

    def _enter(self, text: str) -> bool:
        """Run what was entered, and return whether it asked to leave."""
        self._await_loading()
        from slang.cli.repl.entries import entries

        vars(self).pop("surroundings", None)
        self.running = True
        for line, entry in entries(text.split("\n"), together=True):
            if not self.shell.over:
                self.previous = entry
                self.shell.enter(entry, line=line)
        self.running = False
        return self.shell.over

    def _start_loading(self, app: Application[str]) -> None:
        if self.loader.ident is None:
            self.loader.start()

    def _await_loading(self) -> None:
        self._start_loading(self.prompt.app)  # A dumb terminal renders nothing, so it has not begun.
        self.loaded.wait()

    def _load(self) -> None:
        # Whatever fails here fails again, and is reported, when a statement needs it.
        with suppress(Exception):
            from slang.cli.repl import entries
            from slang.compiler.catalog import declarations

            entries.unfinished("")
            declarations()
            _ = self.shell
        self.loaded.set()
        self.prompt.app.invalidate()
        with suppress(Exception):
            for module in LOADED_LATER:
                importlib.import_module(module)

    def get_completions(self, document: Document, complete_event: CompleteEvent) -> Iterable[Completion]:
        self._await_loading()
        from slang.cli.repl.assistant import completions

        return completions(document, self.surroundings)

    def _toolbar(self) -> AnyFormattedText:
        document = self.prompt.default_buffer.document
        if self.loaded.is_set() and "(" in document.text_before_cursor:
            from slang.cli.repl.assistant import signature_lines
            from slang.editor.hints import signature_at

            if signature := signature_at(document.text, document.cursor_position):
                return signature_lines(signature, self.prompt.output.get_size().columns)
        if document.line_count > 1:
            return "\n Enter on an empty line runs it · Alt-Enter adds a line · Ctrl-C drops it"
        return "\n Tab completes · ?NAME explains · :list  :run  :report  :save"

    def _keys(self) -> KeyBindings:
        keys, editing = KeyBindings(), has_focus("DEFAULT_BUFFER")
        keys.add("enter", filter=editing)(self._on_enter)
        keys.add("escape", "enter", filter=editing)(lambda event: event.current_buffer.newline())
        return keys

    def _on_enter(self, event: KeyPressEvent) -> None:
        buffer = event.current_buffer
        if not buffer.text.strip():
            buffer.validate_and_handle()
            return
        self._await_loading()
        from slang.cli.repl.entries import continues, last_study, waits

        if continues(buffer.text) and (study := last_study(self.previous)):
            buffer.document = Document(f"{study}\n{buffer.text}")
        # A terminal that does not mark a paste sends its lines as keys, and the next ones are waiting.
        coming = "".join(press.data for press in event.key_processor.input_queue)
        if continues(coming) or waits(buffer.text):
            buffer.cursor_position = len(buffer.text)
            buffer.newline(copy_margin=False)
        else:
            buffer.text = buffer.text.rstrip()
            buffer.validate_and_handle()
