"""A workspace runs specs that build on each other."""

from __future__ import annotations

import copy
import os
import threading
from collections.abc import Mapping
from pathlib import Path
from typing import Any, Literal, Self, TypeAlias, TypedDict

from slang.api.errors import RunError, SpecError
from slang.api.guest import as_guest
from slang.api.result import Result
from slang.api.trained import TrainedModel
from slang.api.values import table_of, value_of
from slang.core.notes import collecting, worded
from slang.core.parallel import helped
from slang.reports.output import Diagnostic, Output, Section
from slang.session.session import Session
from slang.syntax.source import read_source

Place: TypeAlias = str | os.PathLike[str]
Values: TypeAlias = Mapping[str, Any] | None
Mode: TypeAlias = Literal["run", "bind", "check"]


class Options(TypedDict, total=False):
    """These are Workspace's parameters, for the functions that make one."""

    seed: int | None
    jobs: int | None
    files: bool | Place
    time_limit: float | None
    cache: bool | Place
    cluster: str | None


class Workspace:
    """A workspace keeps names, the current table and fitted models between runs, as the REPL does.

    seed        overrules the specs' `seed`
    jobs        how many threads to use; all cores if None
    files       True lets specs use any file, False none, and a folder only those within it
    time_limit  seconds for each run
    cache       keeps results on disk: True where the command line does, or in a folder
    cluster     a Dask scheduler's address, or "local"; `close` or a `with` block lets go of it

    Threads may share one. Their runs take turns.
    """

    def __init__(
        self,
        *,
        seed: int | None = None,
        jobs: int | None = None,
        files: bool | Place = True,
        time_limit: float | None = None,
        cache: bool | Place = False,
        cluster: str | None = None,
    ) -> None:
        if seed is not None and seed != int(seed):
            raise ValueError(f"`seed` must be a whole number, not {seed!r}.")
        if jobs is not None and jobs not in range(1, 1025):
            raise ValueError(f"`jobs` must be a whole number from 1 to 1024, or None, not {jobs!r}.")
        if time_limit is not None and not time_limit > 0:
            raise ValueError(f"`time_limit` must be a number of seconds above 0, not {time_limit!r}.")
        if not isinstance(files, bool) and not (
            isinstance(files, str | os.PathLike) and os.path.isdir(files)
        ):
            raise ValueError(f"`files` must be True, False or a folder that exists, not {files!r}.")
        self._session = Session(
            files=files if isinstance(files, bool) else Path(files).resolve(),
            seed=None if seed is None else int(seed),
            jobs=jobs and int(jobs),
            seconds=time_limit,
            cache=_cache_folder(cache),
            cluster=cluster,
            checksums=True,
        )
        self._turn = threading.RLock()

    def run(self, spec: str, data: Any = None, values: Values = None) -> Result:
        """Run a spec and return its result.

        `data`, a table or a path, becomes the current table, and stands in for the spec's first `data`.
        `values` are bound to their names first. Raises SpecError if the spec is wrong, and RunError if the
        run breaks off. A model that fails is in the result's `errors`, and the others go on.
        """
        return self._result(spec, "run", data, values)

    def run_file(self, path: Place, data: Any = None, values: Values = None) -> Result:
        """Run the spec in a file, to which its paths are relative."""
        with as_guest():
            spec = read_source(Path(path), str(path))
        return self._result(spec, "run", data, values, Path(path))

    def check(self, spec: str, data: Any = None, values: Values = None) -> list[Diagnostic]:
        """Return every error that can be found without fitting. It writes nothing and binds nothing."""
        return self._fork()._output(spec, "check", data, values).errors

    def close(self) -> None:
        """Disconnect from the cluster. Later work runs on this machine."""
        with self._turn:
            self._session.close()
            self._session.runner.backend = self._session.runner.threads

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *raised: object) -> None:
        self.close()

    def _fork(self) -> Workspace:
        """Return a workspace that has a copy of the names as they are now, and shares the fits."""
        with self._turn:
            state, runner = self._session.state.copy(), self._session.runner
            fork = copy.copy(self)
            fork._session = copy.copy(self._session)
            fork._session.state, fork._session.runner = state, runner
            return fork

    def _result(self, spec: str, mode: Mode, data: Any, values: Values, file: Path | None = None) -> Result:
        with self._turn:
            output = self._output(spec, mode, data, values, file)
            after = self._fork()
        result = Result(output, after._session, self._turn, lambda more: after._fork().run(more))
        if not output.finished:
            error = (SpecError if output.status == 2 else RunError)(output.errors, output.source, output.name)
            error.result = result
            raise error
        return result

    def _output(self, spec: str, mode: Mode, data: Any, values: Values, file: Path | None = None) -> Output:
        if not isinstance(spec, str):
            raise TypeError(f"A spec is text, not {type(spec).__name__}. `run_file` runs a file.")
        session = self._session
        with self._turn, as_guest(), collecting() as notes, helped(session.runner.threads.count):
            table = (
                None
                if data is None
                else Path(data)
                if isinstance(data, str | os.PathLike)
                else table_of(data)
            )
            bound = {
                name: value._models if isinstance(value, TrainedModel) else value_of(name, value)
                for name, value in (values or {}).items()
            }
            confined = session.files if isinstance(session.files, Path) else Path()
            session.folder = file.parent if file else confined
            output = session.run(spec, str(file or "spec"), mode, table, values=bound)
        if notes:
            output.sections.insert(0, Section(1, None, worded(notes)))
        return output


def _cache_folder(cache: bool | Place) -> Path | None:
    if cache is True:
        from slang.engine.store.location import cache_folder

        return cache_folder()
    # The cache makes its own folder private, which is not for it to do with the one that it was given.
    return Path(cache).resolve() / "results" if cache else None
