"""slang in a warm process, and the way in which every worker of width.py answers.

A worker first prints its keys. Then each line in is `key, stem, spec, figure`, split by tabs, and each line
out is `seconds, figure`, or `!` and a reason. The key `load` only reads the tables.
"""

import functools
import sys
import time
from types import SimpleNamespace

import pandas as pd

import slang


@functools.cache
def tables(stem):
    train, test = (pd.read_csv(f"{stem}{part}.csv", engine="pyarrow") for part in ("", "-test"))
    factors = {name: "category" for name, kind in train.dtypes.items() if kind.kind not in "fi"}
    return SimpleNamespace(stem=stem, train=train.astype(factors), test=test.astype(factors))


def serve(keys, load, run, judge):
    print(*keys, sep="\t", flush=True)
    for line in sys.stdin:
        key, stem, spec, figure = line.rstrip("\n").split("\t")
        try:
            data = load(stem)
            start = time.perf_counter()
            answer = None if key == "load" else run(key, data, spec)
            seconds = time.perf_counter() - start
            reply = f"{seconds}\t{judge(answer, data, figure) if figure else ''}"
        except ImportError:
            reply = "!not installed"
        except Exception as error:
            reply = "!failed: " + str(error).strip().partition("\n")[0][:150]
        print(reply, flush=True)


def run_slang(key, data, spec):
    values = {"test": data.test} if "test" in spec else {}
    result = slang.run(spec, data.train if "~" in spec else None, values)
    if not result.ok:
        raise RuntimeError(result.errors[0].message)
    return result


def figure_of(result, data, figure):
    report, column = figure.split()
    return result.table(report)[column].iloc[0]


if __name__ == "__main__":
    serve([], tables, run_slang, figure_of)
