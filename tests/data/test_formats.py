from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pyreadstat
import pytest

from slang.core.errors import SlangError
from slang.data.frames import from_frame, to_pandas
from slang.data.read import read_table
from slang.data.table import Column, Table
from slang.data.write import atomic, write_table

TABLE = Table.of(
    {
        "=x": [0.1, None, -3e20, 4],
        "text": ["=1+1", 'a "b",\nc', None, "'@收入"],
        "size": Column.coded([1, 0, np.nan, 0], ["small", "large"]),
        "ok": [True, None, False, True],
        "day": np.array(["2024-01-31", "NaT", "1999-12-01", "2000-01-01"], "datetime64[D]"),
    }
)


@pytest.mark.parametrize("suffix", ["csv", "tsv", "csv.gz", "xlsx", "parquet", "json", "jsonl"])
def test_what_is_written_reads_back(tmp_path, suffix):
    write_table(TABLE, tmp_path / f"t.{suffix}")
    back = read_table(tmp_path / f"t.{suffix}")
    assert back.rows() == TABLE.rows()
    assert [each.kind for each in back.columns.values()] == [each.kind for each in TABLE.columns.values()]
    assert suffix != "parquet" or back["size"].levels == ("small", "large")


def test_a_spreadsheet_would_run_no_cell(tmp_path):
    write_table(Table.of({"@a": ["=1+1", "-2", "-x"]}), tmp_path / "t.csv")
    assert (tmp_path / "t.csv").read_text() == "'@a\n'=1+1\n-2\n'-x\n"


def test_a_failed_write_leaves_the_old_file(tmp_path):
    path = tmp_path / "t.csv"
    path.write_text("old")
    with pytest.raises(SlangError, match="no space"), atomic(path) as temporary:
        temporary.write_text("half")
        raise OSError(28, "No space left on device")
    assert [each.read_text() for each in tmp_path.iterdir()] == ["old"]


def test_a_wrong_sheet_lists_the_sheets(tmp_path):
    write_table(TABLE, tmp_path / "t.xlsx")
    with pytest.raises(SlangError, match="no sheet `Data`") as caught:
        read_table(tmp_path / "t.xlsx", sheet="Data")
    assert "Sheet1" in caught.value.hint


@pytest.mark.parametrize("suffix", ["xlsx", "parquet", "rds", "dta", "sav", "jsonl", "arff", "csv.gz"])
def test_a_damaged_file_is_named(tmp_path, suffix):
    (tmp_path / f"t.{suffix}").write_text("not what it says")
    with pytest.raises(SlangError, match=f"`t.{suffix}`"):
        read_table(tmp_path / f"t.{suffix}")


def test_arff(tmp_path):
    (tmp_path / "t.arff").write_text(
        "\ufeff% note\n@RELATION r\n@attribute 'a b' REAL\n@attribute c {z, 'it\\'s', NA}\n"
        '@attribute d date "dd/MM/yyyy"\n@data\n1, NA, 01/02/2024 % note\n'
        "?,'it\\'s',?\n{2 03/02/2024}\n",
        encoding="utf-8",
    )
    table = read_table(tmp_path / "t.arff")
    assert table["c"].levels == ("z", "it's", "NA")
    rows = [[1, "NA", "2024-02-01"], [None, "it's", None], [0, "z", "2024-02-03"]]
    assert [list(row.values()) for row in table.rows()] == rows


@pytest.mark.parametrize("name", ["frame.rds", "frame.RData"])
def test_files_saved_by_r(name):
    table = read_table(Path(__file__).with_name("files") / name)
    rows = [["x", 1.5, "é", "lo", True, "2024-01-31"], ["y", None, None, "hi", None, None]]
    assert [list(row.values()) for row in table.rows()] == rows
    assert (table["f"].levels, table["f"].ordered) == (("lo", "hi"), True)


def test_row_names_that_only_count_are_no_column():
    assert read_table(Path(__file__).with_name("files") / "numbered.rds").rows() == [{"x": 5}, {"x": 6}]


@pytest.mark.parametrize("suffix", ["dta", "sav"])
def test_value_labels_make_factors(tmp_path, suffix):
    frame = pd.DataFrame({"f": [2, 1], "s": ["1", ""], "d": pd.to_datetime(["2024-01-31", None])})
    path = tmp_path / f"t.{suffix}"
    getattr(pyreadstat, f"write_{suffix}")(frame, str(path), variable_value_labels={"f": {1: "lo", 2: "hi"}})
    table = read_table(path)
    assert table.rows() == [{"f": "hi", "s": "1", "d": "2024-01-31"}, {"f": "lo", "s": None, "d": None}]
    assert table["f"].levels == ("lo", "hi")


@pytest.mark.parametrize("convert", [lambda frame: frame, pl.from_pandas, pa.table])
def test_frames(convert):
    assert from_frame(convert(to_pandas(TABLE))).rows() == TABLE.rows()


def test_pandas_index_order_and_mixed_cells():
    size = pd.Categorical(["lo", "hi"], ["lo", "hi"], ordered=True)
    frame = pd.DataFrame({"x": [1.0, 2.0], "mixed": [1, "?"], "size": size}, index=["a", "b"])
    table = from_frame(frame)
    frame.iloc[0, 0] = 9
    assert [list(row.values()) for row in table.rows()] == [["a", 1, 1, "lo"], ["b", 2, None, "hi"]]
    assert (table["size"].levels, table["size"].ordered) == (("lo", "hi"), True)
    assert to_pandas(table)["x"].dtype == np.int64
