"""The session is the one way to run specs, which the command line, the REPL and the Python API all use."""

from __future__ import annotations

import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

from slang.core.errors import SlangError
from slang.core.notes import collecting
from slang.core.parallel import helped
from slang.core.passwords import masked
from slang.reports.output import Diagnostic, Output, Section
from slang.syntax.parser import parse
from slang.syntax.tree import Binding, Node

if TYPE_CHECKING:
    from slang.compiler.scope import State
    from slang.data.table import Table
    from slang.engine.runner import Runner
    from slang.session.interpreter import Interpreter


@dataclass
class Session:
    """A session runs specs one after another, and keeps their names.

    Nothing heavy is imported until a spec has parsed, so a syntax error is quick.

    folder   what paths are relative to
    files    True lets specs use any file, False none, and a folder only those within it
    seed     overrules the specs' `seed`
    seconds  the time limit of each run
    cache    a folder that keeps results between processes
    cluster  a Dask scheduler's address, or "local"; `close` lets go of it
    page     the file that the host will write a page to, which no spec may write as well
    forgets  whether names are forgotten after each run, so that only the columns it uses need be read
    lends    whether the host can still ask for the tables that such a run has bound
    connects whether databases are read; if not, their tables are unknown, which only a check allows
    """

    folder: Path = field(default_factory=Path)
    files: bool | Path = True
    seed: int | None = None
    jobs: int | None = None
    seconds: float | None = None
    cache: Path | None = None
    cluster: str | None = None
    page: Path | None = None
    checksums: bool = False
    forgets: bool = False
    lends: bool = False
    connects: bool = True
    progress: Callable[[int, int], None] | None = None

    @cached_property
    def state(self) -> State:
        from slang.compiler.scope import State

        return State(seed=1 if self.seed is None else self.seed)

    @cached_property
    def runner(self) -> Runner:
        from slang.engine.runner import Runner

        runner = Runner(self.jobs)
        if self.cache:
            from slang.engine.store.cache import Cache

            runner.cache = Cache(self.cache)
        if self.cluster:
            from slang.engine.cluster import Cluster

            runner.backend = Cluster(self.cluster, runner.threads.count)
        return runner

    def forget_names(self) -> None:
        """Clear all bindings. Cached fits are kept."""
        vars(self).pop("state", None)

    def start_clock(self) -> None:
        self.runner.deadline = None if self.seconds is None else time.monotonic() + self.seconds

    def close(self) -> None:
        if "runner" in vars(self):
            self.runner.backend.close()

    def run(
        self,
        source: str,
        name: str = "spec",
        mode: Literal["run", "bind", "check", "explain"] = "run",
        data: Table | Path | None = None,
        show: Callable[[Section], None] | None = None,
        values: Mapping[str, Any] | None = None,
    ) -> Output:
        """Run, check or explain a spec.

        `data` becomes the current table, and stands in for the spec's first `data`.

        `show` gets each section as soon as it is ready. `values` are bound first; a list becomes a vector.
        The mode "bind" runs the spec with its last statement bound to `_`, so a study there is not scored.
        """
        output = Output(masked(source), name)
        try:
            statements = parse(source)
            interpreter = self._interpreter(statements, data, values or {}, output)
        except SlangError as error:
            output.errors, output.status = [Diagnostic.of(part, source) for part in error.parts], 2
            return output
        from slang.session.program import Program

        if mode == "bind" and statements and not isinstance(last := statements[-1], Binding):
            statements = (*statements[:-1], Binding("_", last, span=last.span))
        program = Program(statements, interpreter, output, show)
        with helped(self.runner.threads.count):
            {"check": program.check, "explain": program.explain}.get(mode, program.run)()
        output.files = list(interpreter.files.read.values())
        output.checksums = interpreter.files.checksums() if self.checksums else {}
        return output

    def _interpreter(
        self, statements: Sequence[Node], data: Table | Path | None, values: Mapping[str, Any], output: Output
    ) -> Interpreter:
        from slang.compiler.files import Files
        from slang.compiler.scope import Scope
        from slang.data.table import Column
        from slang.data.unused import uses_of
        from slang.session.display import described
        from slang.session.interpreter import Interpreter
        from slang.session.subjects import TABLE

        for name, value in values.items():
            self.state.bindings[name] = Column.of(value) if isinstance(value, list | tuple) else value
            self.state.subjects.pop(name, None)
            output.given[name] = described(self.state.bindings[name])
        self.runner.forget_oldest()
        self.runner.progress = self.progress
        self.start_clock()
        files = Files(self.folder, self.files, spec=Path(output.name), page=self.page)
        given = data is not None or self.state.table is not None
        uses = uses_of(statements, self.state.bindings.values(), self.lends, given) if self.forgets else None
        if isinstance(data, Path):
            # The host names this file, so it is relative to the host's folder and always allowed.
            with collecting() as notes:
                data = Scope(self.state, Files(Path(), read=files.read), uses=uses).read(str(data))
            if notes:
                output.sections.append(Section(1, None, tuple(map(str, notes))))
        if data is not None:
            self.state.table = data
            self.state.subjects.pop(TABLE, None)
            output.given["The table"] = described(data)
        return Interpreter(
            self.state,
            files,
            uses=uses,
            connects=self.connects,
            runner=self.runner,
            table_given=data is not None,
            seed_given=self.seed is not None,
        )
