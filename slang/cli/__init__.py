"""This package is the `slang` command. Each subcommand imports its own code, so `--help` is quick."""

from __future__ import annotations

import argparse
import gc
import importlib
import os
import sys
import warnings
from contextlib import suppress
from typing import NoReturn

from slang.cli.bytecode import keeping_dataclass_bytecode
from slang.cli.signals import StopHandler
from slang.core.errors import SlangError
from slang.core.version import __version__


class _ArgumentParser(argparse.ArgumentParser):
    """This argument parser raises a SlangError in place of printing and exiting."""

    def error(self, message: str) -> NoReturn:
        raise SlangError(f"{message[:1].upper()}{message[1:]}.", f"See `{self.prog} --help`.")


def _count(text: str) -> int:
    if not text.isdecimal() or not 1 <= int(text) <= 1024:
        raise argparse.ArgumentTypeError(f"{text!r} is not a whole number from 1 to 1024")
    return int(text)


def _parser() -> argparse.ArgumentParser:
    parser = _ArgumentParser(
        prog="slang",
        description="An R-style language for statistical learning. With no command, starts the REPL.",
        epilog="Try:  slang run -e 'data(\"iris\"); Species ~ . | rpart; knn'",
    )
    parser.add_argument("--version", action="version", version=f"slang {__version__}")
    parser.set_defaults(module="slang.cli.repl")
    commands = parser.add_subparsers(dest="command", title="commands", metavar="COMMAND")

    def command(name: str, module: str, about: str) -> argparse.ArgumentParser:
        made = commands.add_parser(name, help=about, description=about.capitalize() + ".")
        made.set_defaults(module=module)
        return made

    run = command("run", "slang.cli.run", "run a spec")
    check = command("check", "slang.cli.run", "find a spec's errors, without fitting")
    explain = command("explain", "slang.cli.run", "show a spec's terms, splits, parameters and shared fits")
    for each in (run, check, explain):
        spec = each.add_mutually_exclusive_group(required=True)
        spec.add_argument("spec", nargs="?", metavar="SPEC", help="a file, or - for standard input")
        spec.add_argument("-e", dest="text", metavar="TEXT", help="the spec itself")
        each.add_argument(
            "--data", metavar="FILE", help="the table to use, in place of the spec's first `data`"
        )
        each.add_argument("--seed", type=int, metavar="N", help="the seed, in place of the spec's")
        each.add_argument(
            "--set", action="append", default=[], metavar="NAME=VALUE", help="bind a name first"
        )
        each.add_argument(
            "--format", choices=["text", "json", "markdown"], default="text", help="what to print"
        )
        each.set_defaults(html=None, jobs=None, cluster=None, cache=False, watch=False)
    run.add_argument("--html", metavar="FILE", help="also write a self-contained page")
    run.add_argument("--jobs", type=_count, metavar="N", help="threads to use; all cores if absent")
    run.add_argument("--cluster", metavar="ADDRESS", help="run on a Dask scheduler, or `local`")
    run.add_argument(
        "--no-cache", dest="cache", action="store_false", default=True, help="use no stored results"
    )
    run.add_argument("--watch", action="store_true", help="run again whenever the spec or its data is saved")

    predict = command("predict", "slang.cli.predict", "predict a file's rows with a saved model")
    predict.add_argument("model", metavar="MODEL", help="a .slm file that `save` wrote")
    predict.add_argument(
        "data", metavar="DATA", help="a file, folder, pattern or database with the rows to predict"
    )
    predict.add_argument("--table", metavar="NAME", help="the table or view, if DATA is a database")
    predict.add_argument(
        "--env", action="store_true", help="DATA names an environment variable that holds an address"
    )
    predict.add_argument(
        "-o", dest="output", metavar="FILE", help="where to write; standard output if absent"
    )
    predict.add_argument(
        "--keep", action="append", default=[], metavar="COLUMN", help="copy a column to the output"
    )

    serve = command("serve", "slang.cli.serve", "answer for a saved model over HTTP")
    serve.add_argument("model", metavar="MODEL", help="a .slm file that `save` wrote")
    serve.add_argument("--host", default="127.0.0.1", help="the address to listen on; loopback if absent")
    serve.add_argument(
        "--port", type=int, default=8000, help="the port; 8000 if absent, and any free one if 0"
    )
    serve.add_argument(
        "--max-body", type=int, default=10**7, metavar="BYTES", help="the largest request; 10 MB if absent"
    )

    topics = command("help", "slang.cli.help", "explain a model, step, metric, report or verb")
    topics.add_argument("name", nargs="?", metavar="NAME")
    topics.add_argument("--markdown", action="store_true", help="print the whole reference page")
    command("cache", "slang.cli.cache", "show or clear stored results").add_argument(
        "action", nargs="?", choices=["clear"]
    )
    command("lsp", "slang.cli.lsp", "serve an editor over standard input and output")
    return parser


def main() -> NoReturn:
    # Threads are for jobs. Left to itself, BLAS would start as many again, and sum in another order.
    for name in ("OPENBLAS_NUM_THREADS", "OMP_NUM_THREADS", "MKL_NUM_THREADS", "VECLIB_MAXIMUM_THREADS"):
        os.environ[name] = "1"
    warnings.simplefilter("ignore")
    # Imports make many objects and little garbage, and the default of 700 would search them again and again.
    gc.set_threshold(250_000)
    for name, mode in (("stdin", "r"), ("stdout", "w"), ("stderr", "w")):
        if getattr(sys, name) is None:  # The shell closed it, as with `>&-`.
            setattr(sys, name, open(os.devnull, mode))  # noqa: SIM115
    status = 1
    # What is suppressed came while an error was being printed, so there is no way left to say more.
    with suppress(KeyboardInterrupt, OSError, SystemExit), keeping_dataclass_bytecode():
        StopHandler(KeyboardInterrupt).install()
        status = _dispatch(sys.argv[1:])
    for stream in (sys.stdout, sys.stderr):
        with suppress(KeyboardInterrupt, OSError):
            stream.flush()
    # Tearing down numba and a large table costs more than some runs, and a stopped kernel may still be busy.
    os._exit(status)


def _dispatch(words: list[str]) -> int:
    as_json = "--format=json" in words or ["--format", "json"] in (
        words[at : at + 2] for at in range(len(words))
    )
    try:
        arguments = _parser().parse_args(words)
        status: int = importlib.import_module(arguments.module).main(arguments)
        sys.stdout.flush()
    except SystemExit as leaving:  # After `--help`, or when rich meets a closed pipe.
        return 1 if leaving.code else 0
    except BrokenPipeError:
        return 1
    except (Exception, KeyboardInterrupt) as error:
        from slang.cli.printing import Printer

        # An OSError is most often standard output's own, where JSON would go.
        return Printer("json" if as_json and not isinstance(error, OSError) else "text").fail(error)
    return status
