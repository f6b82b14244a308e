"""Times the reading of Stata and SPSS files beside other readers, in CPU seconds.

Run `python benchmarks/reading.py`. polars-readstat is timed too, if it is installed.
"""

import tempfile
import time
import timeit
from functools import partial
from importlib.util import find_spec
from pathlib import Path

import numpy as np
import pandas as pd
import pyreadstat

from slang.data.read import read_table

ROWS = 200_000


def write(folder):
    """Write a survey of eight measurements, ten answers of which five have labels, and one text."""
    rng = np.random.default_rng(0)
    columns = {f"x{at}": rng.normal(size=ROWS) for at in range(8)}
    columns |= {f"q{at}": rng.integers(1, 6, ROWS, dtype=np.int32) for at in range(10)}
    frame = pd.DataFrame(columns | {"city": rng.choice(["Oslo", "Bergen", "Tromsø"], ROWS)})
    labels = {f"q{at}": {code: f"answer {code}" for code in range(1, 6)} for at in range(5)}
    pyreadstat.write_dta(frame, str(folder / "t.dta"), variable_value_labels=labels)
    pyreadstat.write_sav(frame, str(folder / "t.sav"), variable_value_labels=labels, row_compress=True)
    pyreadstat.write_sav(frame, str(folder / "t.zsav"), variable_value_labels=labels, compress=True)


def main():
    readers = {
        "t.dta": {"slang": read_table, "pandas": pd.read_stata, "pyreadstat": pyreadstat.read_dta},
        "t.sav": {"slang": read_table, "pyreadstat": pyreadstat.read_sav},
        "t.zsav": {"slang": read_table, "pyreadstat": pyreadstat.read_sav},
    }
    if find_spec("polars_readstat"):
        from polars_readstat import scan_readstat

        for each in readers.values():
            each["polars-readstat"] = lambda path: scan_readstat(str(path)).collect()
    with tempfile.TemporaryDirectory() as folder:
        write(Path(folder))
        for name, each in readers.items():
            for reader, read in each.items():
                times = timeit.repeat(
                    partial(read, Path(folder, name)), timer=time.process_time, number=1, repeat=3
                )
                print(f"{name:8}{reader:16}{min(times):.3f}")


if __name__ == "__main__":
    main()
