"""`slang run`, `slang check` and `slang explain`."""

from __future__ import annotations

import sys
from argparse import Namespace
from pathlib import Path

from slang.cli.printing import Printer
from slang.errors import SlangError
from slang.output import Diagnostic, Output
from slang.session import Session
from slang.syntax.source import read_source


def main(arguments: Namespace) -> int:
    from_file = arguments.text is None and arguments.spec != "-"
    folder = Path(arguments.spec).parent if from_file else Path()
    session = Session(folder, seed=arguments.seed, jobs=arguments.jobs, checksums=bool(arguments.html))
    return _run_once(arguments, session)


def _run_once(arguments: Namespace, session: Session) -> int:
    printer = Printer(arguments.format)
    session.progress = printer.progress
    source, name = _spec(arguments)
    data = Path(arguments.data) if arguments.data else None
    with printer.waiting():
        output = session.run(source, name, arguments.command, data, printer.section)
    if arguments.html and output.status != 2:
        _write_page(output, Path(arguments.html))
    if arguments.command == "check" and arguments.format == "text" and not output.errors:
        print(f"{name}: no errors")
    return printer.finish(output)


def _spec(arguments: Namespace) -> tuple[str, str]:
    if arguments.text is not None:
        return arguments.text, "-e"
    if arguments.spec == "-":
        return read_source(sys.stdin.buffer, "standard input"), "stdin"
    return read_source(Path(arguments.spec), arguments.spec), arguments.spec


def _write_page(output: Output, path: Path) -> None:
    from slang.data.write import atomic
    from slang.render.html import render_page

    try:
        with atomic(path) as temporary:
            temporary.write_text(render_page(output), "utf-8", "replace")
    except SlangError as error:
        output.errors.append(Diagnostic(error.message, error.hint))
        output.status = 1
