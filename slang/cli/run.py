"""This module is the commands `slang run`, `slang check` and `slang explain`."""

from __future__ import annotations

import re
import shlex
import sys
import time
from argparse import Namespace
from contextlib import closing, suppress
from pathlib import Path

from slang.cli.printing import Printer
from slang.core.errors import SlangError
from slang.core.passwords import passwords_in
from slang.reports.output import Diagnostic, Output
from slang.session.session import Session
from slang.syntax.parser import WORDS
from slang.syntax.source import read_source

WATCH_SECONDS = 0.2


def main(arguments: Namespace) -> int:
    from_file = arguments.text is None and arguments.spec != "-"
    folder = Path(arguments.spec).parent if from_file else Path()
    if arguments.watch and not from_file:
        raise SlangError("`--watch` needs a spec in a file.")
    session = Session(
        folder, seed=arguments.seed, jobs=arguments.jobs, cluster=arguments.cluster, forgets=True
    )
    if arguments.html is not None:
        session.page, session.checksums = _page(arguments), True
    if arguments.cache:
        from slang.engine.store.location import cache_folder

        session.cache = cache_folder()
    with closing(session):
        return _watch(arguments, session) if arguments.watch else _run_once(arguments, session).status


def _run_once(arguments: Namespace, session: Session) -> Output:
    printer = Printer(arguments.format)
    session.progress = printer.progress
    source, name = _spec(arguments)
    data = Path(arguments.data) if arguments.data else None
    values = dict(map(_binding, arguments.set))
    with printer.waiting():
        output = session.run(source, name, arguments.command, data, printer.section, values)
    if session.page and output.status != 2:
        output.command = _command(arguments)
        _write_page(output, session.page)
    if arguments.command == "check" and arguments.format == "text" and not output.errors:
        print(f"{name}: no errors")
    printer.finish(output)
    return output


def _watch(arguments: Namespace, session: Session) -> int:
    watched = [Path(arguments.spec)]
    with suppress(KeyboardInterrupt):
        while True:
            before = _saved_at(watched)
            session.forget_names()
            try:
                watched = list({*watched, *_run_once(arguments, session).files})
            except SlangError as error:
                Printer(arguments.format).fail(error)
            sys.stdout.flush()
            seen = _saved_at(watched) | before
            Printer("text").say(f"Watching {arguments.spec} and its data. Ctrl-C stops.")
            while _saved_at(watched) == seen:
                time.sleep(WATCH_SECONDS)
            time.sleep(WATCH_SECONDS)  # An editor may still be writing.
    return 0


def _saved_at(paths: list[Path]) -> dict[Path, int | None]:
    times: dict[Path, int | None] = dict.fromkeys(paths)
    for path in paths:
        with suppress(OSError):
            times[path] = path.stat().st_mtime_ns
    return times


def _binding(text: str) -> tuple[str, list[object]]:
    """Parse `NAME=VALUE`. The value is text, unless it is spelt as a number, TRUE, FALSE or NA."""
    name, equals, value = text.partition("=")
    if not name or not equals:
        raise SlangError(f"`--set` takes NAME=VALUE, not `{text}`.")
    is_number = re.fullmatch(r"[-+]?(?!0[0-9])([0-9]+\.?[0-9]*|\.[0-9]+)([eE][-+]?[0-9]+)?", value)
    return name, [float(value) if is_number else WORDS.get(value, value)]


def _spec(arguments: Namespace) -> tuple[str, str]:
    if arguments.text is not None:
        return arguments.text, "-e"
    if arguments.spec == "-":
        return read_source(sys.stdin.buffer, "standard input"), "stdin"
    return read_source(Path(arguments.spec), arguments.spec), arguments.spec


def _page(arguments: Namespace) -> Path:
    """Return the page's path. It is checked before the run, so that no work is lost to a bad name."""
    from slang.compiler.files import Files
    from slang.core.params import PAGE_FILE

    PAGE_FILE.require(arguments.html)
    inputs = {name: Path(name) for name in (arguments.spec, arguments.data) if name}
    return Files(Path(), read=inputs).destination(arguments.html)


def _command(arguments: Namespace) -> str:
    """Return the command that repeats a run, with the options that bear on its results."""
    words = ["slang", arguments.command, Path(arguments.spec).name if arguments.text is None else "-"]
    options = [("data", arguments.data), ("seed", arguments.seed), *(("set", each) for each in arguments.set)]
    words += [f"--{name}={value}" for name, value in options if value is not None]
    return shlex.join(map(_without_passwords, words))


def _without_passwords(word: str) -> str:
    for password in passwords_in(word):
        word = word.replace(password, "***")
    return word


def _write_page(output: Output, path: Path) -> None:
    from slang.compiler.files import refuse_replacing
    from slang.data.write import atomic
    from slang.render.html import render_page

    try:
        refuse_replacing(path, output.files)
        with atomic(path) as temporary:
            temporary.write_text(render_page(output), "utf-8", "replace")
    except SlangError as error:
        output.errors.append(Diagnostic(error.message, error.hint))
        output.status = 1
