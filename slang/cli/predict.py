"""This module is the command `slang predict`, which runs a saved model on a table, a batch at a time."""

from __future__ import annotations

import sys
from argparse import Namespace
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np

from slang.cli.printing import Printer
from slang.compiler.files import Files
from slang.core.notes import collecting, worded
from slang.core.passwords import Variable
from slang.data.bundled import bundled_path
from slang.data.fileset import Location, is_set
from slang.data.formats import is_address
from slang.data.read import read_batches, shown_name
from slang.data.table import Table
from slang.data.write import TABLE_FILE, write_batches, write_csv
from slang.engine.results.fitted import FittedModels
from slang.engine.results.tidy import with_identifier
from slang.engine.runner import Runner
from slang.engine.store.slm import load_models, parts
from slang.models.pipeline import Preparation

BATCH_ROWS = 100_000
BATCH_CELLS = 4_000_000


def main(arguments: Namespace) -> int:
    model, files, printer = Path(arguments.model), Files(Path()), Printer("text")
    name, data = arguments.data, Path(arguments.data)
    if arguments.env or is_address(name) or is_set(name, data):
        source = files.source(Variable(name) if arguments.env else name)
    else:
        source = data = bundled_path(name) or data
    output = None
    if arguments.output is not None:
        files.inputs = {model, data}
        output = files.destination(str(arguments.output))
        TABLE_FILE.require(output.name)
    with printer.waiting(), collecting() as notes:
        kept = list(dict.fromkeys(arguments.keep))
        batches = _predicted(load_models(model), source, arguments.table, kept)
        if output:
            write_batches(batches, output)
        else:
            sys.stdout.reconfigure(encoding="utf-8", newline="")  # type: ignore[union-attr]
            write_csv(batches, sys.stdout)
    sys.stdout.flush()
    for each in worded(notes):
        printer.say(f"Note: {each}")
    return 0


def _predicted(
    models: FittedModels, data: Location, table: str | None, kept: Sequence[str]
) -> Iterator[Table]:
    runner, done = Runner(), 0
    for rows in read_batches(data, models.types, _batch_rows(models), table=table):
        models.check(rows, f"The rows of {shown_name(data)}")
        copied = rows.select(kept)
        made = runner.call(models.predict, rows)
        # With several tasks a row's answers come together, wherever a batch happens to end.
        made = made.take(np.argsort(made["row"].values, kind="stable"))
        index = made["row"].values.astype(np.intp) - 1
        for name in (each for each in reversed(kept) if each != models.models[0].identifier):
            made = with_identifier(made, name, copied[name].take(index))
        yield made.with_columns({"row": index + done + 1})
        done += len(rows)


def _batch_rows(models: FittedModels) -> int:
    """Return the rows of a batch, which are fewer where each has many inputs or outputs."""
    widest = max((each.encoder.layout.width for each in parts(models, Preparation)), default=0)
    answers = sum(len(model.classes) + 4 for model in models.models)
    return max(min(BATCH_ROWS, BATCH_CELLS // max(widest, answers)), 100)
