"""Parquet files, data frames and JSON whose types have no plain double or text."""

import subprocess
import sys
from datetime import datetime
from decimal import Decimal
from uuid import UUID

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from slang.core.errors import SlangError
from slang.data.frames import from_frame
from slang.data.read import read_batches, read_table


@pytest.fixture(params=["parquet", "frame"])
def through(request, tmp_path):
    """A function that takes an Arrow array to a column, by way of a file or of a table in memory."""

    def column(array):
        table = pa.table({"x": array})
        pq.write_table(table, tmp_path / "t.parquet")
        return (from_frame(table) if request.param == "frame" else read_table(tmp_path / "t.parquet"))["x"]

    return column


@pytest.mark.parametrize("kind", [pa.decimal128(12, 2), pa.decimal128(38, 18), pa.decimal256(50, 9)])
def test_decimals_are_the_numbers_that_they_spell(through, kind):
    cents = [1999, 0, *np.random.default_rng(1).integers(-(10**9), 10**9, 300).tolist()]
    column = through(pa.array([None, *(Decimal(each) / 100 for each in cents)], kind))
    assert column.tolist() == [None, *(each / 100 for each in cents)]


@pytest.mark.parametrize("scale", [0, 9])
def test_long_decimal_ids_stay_apart(through, scale):
    ids = [str(10**19 + 1), str(10**19 + 2), None, "0"]
    assert (
        through(pa.array([each and Decimal(each) for each in ids], pa.decimal128(38, scale))).tolist() == ids
    )


def test_a_large_amount_is_still_a_number(through):
    assert through(pa.array([Decimal("20000000000000000.25")])).values.tolist() == [2e16]


def test_uuids_are_text(through):
    assert through(pa.array([UUID(int=7).bytes, None], pa.uuid())).tolist() == [str(UUID(int=7)), None]


@pytest.mark.parametrize("int96", [True, False])
def test_the_ends_of_time(tmp_path, int96):
    times = [datetime(9999, 12, 31), datetime.max, datetime(1, 1, 1)]
    pq.write_table(pa.table({"t": times}), tmp_path / "t.parquet", use_deprecated_int96_timestamps=int96)
    days = [text[:10] for text in read_table(tmp_path / "t.parquet")["t"].tolist()]
    assert days == ["9999-12-31", "9999-12-31", "0001-01-01"]


@pytest.mark.parametrize(
    ("freq", "start"),
    [("M", "2024-05-01"), ("Q-JAN", "2024-05-01"), ("Y", "2024-01-01"), ("W", "2024-05-13")],
)
def test_periods_are_their_first_days(through, freq, start):
    assert through(pa.array(pd.PeriodIndex(["2024-05-15", None], freq=freq))).tolist() == [start, None]


def test_periods_in_a_process_that_has_not_met_them(tmp_path):
    about = {"ARROW:extension:name": "pandas.period", "ARROW:extension:metadata": '{"freq": "A-DEC"}'}
    pq.write_table(
        pa.table([[54]], pa.schema([pa.field("x", pa.int64(), metadata=about)])), tmp_path / "t.pq"
    )
    code = "import pathlib, sys, slang.data.read as r; print(r.read_table(pathlib.Path(sys.argv[1])).rows())"
    assert "2024-01-01" in subprocess.check_output([sys.executable, "-c", code, tmp_path / "t.pq"], text=True)


def test_categories_of_numbers_are_a_factor(tmp_path):
    path = tmp_path / "t.parquet"
    pd.DataFrame({"g": pd.Categorical([10, 2, None, 2], ordered=True), "n": [10, 2, 1, 2]}).to_parquet(path)
    table = read_table(path)
    assert (table["g"].levels, table["g"].ordered, table["n"].kind) == (("2", "10"), True, "number")
    assert [cell for part in read_batches(path, table, 3) for cell in part["g"].tolist()] == table[
        "g"
    ].tolist()
    assert read_table(path, types={"g": "number"})["g"].tolist() == [10, 2, None, 2]


def test_polars_types_that_arrow_lacks():
    frame = pl.DataFrame({"n": [1, None], "id": [10**30, 10**30 + 1]}, {"n": pl.Int128, "id": pl.Int128})
    table = from_frame(frame.with_columns(pl.Series("o", [Decimal("1.5"), None], pl.Object)))
    assert table.rows() == [
        {"n": 1, "id": str(10**30), "o": 1.5},
        {"n": None, "id": str(10**30 + 1), "o": None},
    ]


def test_half_of_a_character_in_json(tmp_path):
    (tmp_path / "t.jsonl").write_text(r'{"a\udc00": "cut \uD83D", "b": "\ud83d\ude00 \\ud83d"}')
    assert read_table(tmp_path / "t.jsonl").rows() == [{"a\ufffd": "cut \ufffd", "b": "😀 \\ud83d"}]


def test_faulty_json_is_shown(tmp_path):
    (tmp_path / "t.json").write_text('[\n{"a": 1,}\n]')
    with pytest.raises(SlangError, match=r'line 2.*near `{"a": 1,}`'):
        read_table(tmp_path / "t.json")


def test_half_of_a_character_in_a_frame():
    with pytest.raises(SlangError, match="`x` holds half"):
        from_frame(pd.DataFrame({"x": pd.Series(["\ud83d"], dtype=object)}))
