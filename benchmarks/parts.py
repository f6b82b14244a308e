"""Times single parts of slang, each beside its peer: python benchmarks/parts.py [NAME ...]

`forest` needs R with ranger. Each figure is the median of five runs, after one that is not timed.
"""

import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd
import pexpect

import slang
from slang.data.bundled import bundled_path
from slang.data.read import read_table

CENSUS_SPEC = Path(__file__).resolve().parents[1] / "specs/census.sl"
SLANG = [sys.executable, "-m", "slang"]
RANGER = """
library(ranger)
d <- read.csv(commandArgs(TRUE)[1], stringsAsFactors = TRUE)
fit <- function() ranger(income ~ ., d, num.trees = 201, mtry = 3, respect.unordered.factors = "order")
cat(fit()$prediction.error, median(replicate(5, system.time(fit())[["elapsed"]])))
"""


def seconds(work, runs=5):
    times = []
    for _ in range(runs + 1):
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return statistics.median(times[1:])


def command(*words, **variables):
    return subprocess.run(words, capture_output=True, text=True, env=os.environ | variables)


def census():
    return pd.read_csv(bundled_path("census"))


def start(folder):
    def prompt():
        repl = pexpect.spawn(SLANG[0], SLANG[1:], env=os.environ | {"TERM": "xterm", "HOME": str(folder)})
        began = time.perf_counter()
        repl.expect("slang>")
        waited = time.perf_counter() - began
        repl.close(force=True)
        return waited

    small = "data(mtcars); mpg ~ wt + hp | lm | scores"
    yield "import slang, with Python's start", seconds(lambda: command(sys.executable, "-c", "import slang"))
    yield "slang --help", seconds(lambda: command(*SLANG, "--help"))
    yield "a syntax error", seconds(lambda: command(*SLANG, "run", "-e", "y ~ . | rf("))
    yield "the REPL's prompt", statistics.median(prompt() for _ in range(5))
    yield "lm on mtcars, 10 folds", seconds(lambda: command(*SLANG, "run", "--no-cache", "-e", small))


def first(folder):
    began = time.perf_counter()
    command(*SLANG, "run", "--no-cache", CENSUS_SPEC, NUMBA_CACHE_DIR=str(folder)).check_returncode()
    yield "specs/census.sl, compiling (one run)", time.perf_counter() - began
    yield "specs/census.sl", seconds(lambda: command(*SLANG, "run", "--no-cache", CENSUS_SPEC))
    yield (
        "specs/census.sl, cached",
        seconds(lambda: command(*SLANG, "run", CENSUS_SPEC, SLANG_CACHE=str(folder))),
    )


def forest(folder):
    table, spec = census(), "income ~ . | rf(ntree=201, mtry=3) | oob; metrics(error); scores"
    error = slang.run(spec, table).table("scores")["value"][0]
    yield f"census forest with its out-of-bag error, {error:.4f}", seconds(lambda: slang.run(spec, table))
    theirs, taken = map(float, command("Rscript", "-e", RANGER, bundled_path("census")).stdout.split())
    yield f"ranger, {theirs:.4f}", taken


def predict(folder):
    from sklearn.ensemble import RandomForestClassifier

    table = census()
    spec = f'fit <- income ~ . | rf(ntree=201, mtry=3)\nsave(fit, "{folder / "m.slm"}")'
    slang.run(spec, table)
    model, row = slang.load(folder / "m.slm"), table.head(1)
    coded = table.apply(lambda c: c if c.dtype.kind in "if" else pd.factorize(c, sort=True)[0])
    y = coded.pop("income")
    peer = RandomForestClassifier(201, max_features=3, n_jobs=-1).fit(coded, y)
    yield "census forest, one row", seconds(lambda: model.predict(row), 101)
    yield "census forest, 32,561 rows", seconds(lambda: model.predict(table))
    yield "scikit-learn, rows already coded", seconds(lambda: peer.predict(coded))


def sweep(folder):
    table = census()
    spec = "income ~ age + education.num + capital.gain + capital.loss + hours.per.week | knn(k={}) | cv(5)"
    for ks in ("c(1:15, 20, 30, 40, 50)", "50"):
        study = spec.format(ks) + "; metrics(accuracy); scores"
        yield f"knn(k={ks})", seconds(lambda study=study: slang.run(study, table))


def read(folder):
    rng, rows, path = np.random.default_rng(1), 1_000_000, folder / "large.csv"
    columns = {f"x{index}": rng.normal(size=rows).round(5) for index in range(12)}
    columns |= {f"n{index}": rng.integers(1000, size=rows) for index in range(4)}
    columns |= {f"g{index}": rng.choice([f"level{n}" for n in range(12)], rows) for index in range(4)}
    pd.DataFrame(columns).to_csv(path, index=False)
    yield "a CSV of 1,000,000 rows by 20 columns", seconds(lambda: read_table(path))
    yield "pandas.read_csv", seconds(lambda: pd.read_csv(path))


PARTS = {each.__name__: each for each in (start, first, forest, predict, sweep, read)}

if __name__ == "__main__":
    for name in sys.argv[1:] or PARTS:
        with tempfile.TemporaryDirectory() as scratch:
            for what, taken in PARTS[name](Path(scratch)):
                print(f"{name:8} {taken:8.4f} s  {what}", flush=True)
