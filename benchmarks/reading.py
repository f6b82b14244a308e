"""Times the reading of Stata, SPSS and awkward CSV files, and writing, beside other tools in CPU seconds.

Run `python benchmarks/reading.py`. polars-readstat is timed too, if it is installed. The other
tools are told how a column is written, which slang has to find out.
"""

import tempfile
import time
import timeit
from functools import partial
from importlib.util import find_spec
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pyreadstat

from slang.data.frames import from_frame
from slang.data.read import read_table
from slang.data.write import write_table

ROWS = 200_000
TIMES = {
    "day first": "%d/%m/%Y %H:%M",
    "AM and PM": "%m/%d/%Y %I:%M:%S %p",
    "month names": "%d %b %Y %H:%M:%S",
    "time zones": "%Y-%m-%dT%H:%M:%S%z",
}
AMOUNTS = {"money": "${:,.2f}", "percentages": "{:.2f}%"}


def write_survey(folder):
    """Write a survey of eight measurements, ten answers of which five have labels, and one text."""
    rng = np.random.default_rng(0)
    columns = {f"x{at}": rng.normal(size=ROWS) for at in range(8)}
    columns |= {f"q{at}": rng.integers(1, 6, ROWS, dtype=np.int32) for at in range(10)}
    frame = pd.DataFrame(columns | {"city": rng.choice(["Oslo", "Bergen", "Tromsø"], ROWS)})
    labels = {f"q{at}": {code: f"answer {code}" for code in range(1, 6)} for at in range(5)}
    pyreadstat.write_dta(frame, str(folder / "t.dta"), variable_value_labels=labels)
    pyreadstat.write_sav(frame, str(folder / "t.sav"), variable_value_labels=labels, row_compress=True)
    pyreadstat.write_sav(frame, str(folder / "t.zsav"), variable_value_labels=labels, compress=True)


def show(case, tools, path):
    for tool, run in tools.items():
        times = timeit.repeat(partial(run, path), timer=time.process_time, number=1, repeat=3)
        print(f"{case:14}{tool:16}{min(times):.3f}")


def surveys(folder):
    readers = {
        "t.dta": {"slang": read_table, "pandas": pd.read_stata, "pyreadstat": pyreadstat.read_dta},
        "t.sav": {"slang": read_table, "pyreadstat": pyreadstat.read_sav},
        "t.zsav": {"slang": read_table, "pyreadstat": pyreadstat.read_sav},
    }
    if find_spec("polars_readstat"):
        from polars_readstat import scan_readstat

        for each in readers.values():
            each["polars-readstat"] = lambda path: scan_readstat(str(path)).collect()
    write_survey(folder)
    for name, each in readers.items():
        show(name, each, folder / name)


def text_columns(path):
    """Time one column of text beside one of numbers. Text ends as codes of sorted levels."""
    rng = np.random.default_rng(0)

    def case(name, cells, by_pandas, by_polars):
        pd.DataFrame({"a": cells, "y": rng.normal(size=ROWS).round(3)}).to_csv(path, index=False)
        tools = {
            "slang": read_table,
            "pandas": lambda path: by_pandas(pd.read_csv(path)["a"]),
            "Polars": lambda path: pl.read_csv(path).with_columns(by_polars),
        }
        show(name, tools, path)

    column, times = (
        pl.col("a"),
        pd.to_datetime(rng.integers(15 * 10**8, 17 * 10**8, ROWS), unit="s", utc=True),
    )
    for name, form in TIMES.items():
        case(name, times.strftime(form), partial(pd.to_datetime, format=form), column.str.to_datetime(form))
    for name, form in AMOUNTS.items():
        case(
            name,
            list(map(form.format, rng.lognormal(6, 1.5, ROWS))),
            lambda cells: cells.str.replace("[$,%]", "", regex=True).astype(float),
            column.str.replace_all("[$,%]", "").cast(float),
        )
    words = rng.choice(["café", "crème", "good", "late", "naïve", "price", "the", "very"], (ROWS, 8))
    case("sentences", list(map(" ".join, words)), pd.Categorical, column.rank("dense"))
    case("identifiers", [rng.bytes(16).hex() for _ in range(ROWS)], pd.Categorical, column.rank("dense"))


def writing(folder):
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(
        {
            "customer": [f"C{each}" for each in rng.integers(0, ROWS // 5, ROWS)],
            "day": pd.to_datetime(rng.integers(18_000, 20_000, ROWS), unit="D"),
            "amount": rng.lognormal(4, 1, ROWS).round(2),
            "score": rng.normal(size=ROWS),
        }
    )
    ours, polars = partial(write_table, from_frame(frame)), pl.from_pandas(frame).cast({"day": pl.Date})
    writers = {
        "csv": (partial(frame.to_csv, index=False), polars.write_csv),
        "json": (partial(frame.to_json, orient="records", date_format="iso"), polars.write_json),
        "xlsx": (partial(frame.to_excel, index=False), polars.write_excel),
    }
    for ending, others in writers.items():
        show(
            f"write {ending}",
            dict(zip(("slang", "pandas", "Polars"), (ours, *others))),
            folder / f"t.{ending}",
        )


def main():
    with tempfile.TemporaryDirectory() as folder:
        surveys(Path(folder))
        text_columns(Path(folder, "t.csv"))
        writing(Path(folder))


if __name__ == "__main__":
    main()
