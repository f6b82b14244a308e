"""SPSS and Stata files."""

import numpy as np
import pandas as pd
import pyreadstat
import pytest

from slang.data.formats import labelled
from slang.data.read import read_table
from slang.data.table import Table


def column(path, cells, labels=None, display=None, missing=None, **options):
    about = {"variable_value_labels": labels, "variable_format": display, "missing_ranges": missing}
    write = getattr(pyreadstat, f"write_{path.suffix[1:]}")
    write(
        pd.DataFrame({"x": cells}), str(path), **{key: {"x": value} for key, value in about.items() if value}
    )
    return read_table(path, **options)["x"]


@pytest.fixture(params=["dta", "sav"])
def path(request, tmp_path):
    return tmp_path / f"t.{request.param}"


def test_codes_with_a_shared_or_blank_label_stay_apart(path):
    labels = {1: "No", 2: ".", 3: ".", 4: " ", 5: " ", 6: "Yes"}
    levels = ["No", ". (2)", ". (3)", "4", "5", "Yes"]
    found = column(path, [6, 5, 4, 3, 2, 1], labels)
    assert (found.tolist(), list(found.levels)) == (levels[::-1], levels)


def test_a_type_chooses_between_codes_and_labels(path):
    labels = {1: "10", 5: "high"}
    assert column(path, [5, 1], labels, types={"x": "number"}).tolist() == [5, 1]
    assert column(path, [5, 3], labels).tolist() == [5, 3]
    assert column(path, [5, 3], labels, types={"x": "factor"}).tolist() == ["high", "3"]


@pytest.mark.parametrize(
    ("trained", "wanted"), [([3, 4], [1, 2]), (["low", "high"], ["low", "2"]), (["1", "2"], ["1", "2"])]
)
def test_rows_to_predict_are_read_as_in_training(path, trained, wanted):
    assert column(path, [1, 2], {1: "low", 5: "high"}, like=Table.of({"x": trained})).tolist() == wanted


def test_long_text_in_a_file_of_stata_mp(tmp_path):
    pd.DataFrame({"x": ["é" * 300, "b"]}).to_stata(tmp_path / "t.dta", version=119, convert_strl=["x"])
    assert read_table(tmp_path / "t.dta")["x"].tolist() == ["é" * 300, "b"]


def test_missing_codes_are_no_levels(tmp_path):
    path, labels = tmp_path / "t.sav", {1: "yes", 2: "no", 8: "Unsure", -1: "Refused"}
    found = column(path, [1, 9, -1, 8], labels, missing=[{"lo": 8, "hi": 9}, -1])
    assert (found.tolist(), found.levels) == (["yes", None, None, None], ("yes", "no"))
    assert column(path, ["a", "x", ""], {"a": "A", "x": "None"}, missing=["x"]).tolist() == ["A", None, None]


@pytest.mark.parametrize(
    ("display", "stored", "wanted"),
    [
        ("%tdDD/NN/CCYY", 23_406, "2024-01-31"),
        ("%-td", -1, "1959-12-31"),
        ("%dM_d,_CY", 0, "1960-01-01"),
        ("%tcCCYY-NN-DD_HH:MM", 90_000_000, "1960-01-02 01:00:00"),
        ("%tw", 64 * 52 + 51, "2024-12-23"),
        ("%tm", 769, "2024-02-01"),
        ("%tmMon_CCYY", -1, "1959-12-01"),
        ("%tq", 257, "2024-04-01"),
        ("%th", 129, "2024-07-01"),
        ("%ty", 2024, 2024),
        ("%9.0g", 769, 769),
        *((name, 13_923_446_400, "2024-01-01") for name in ("EDATE10", "MOYR8", "QYR8", "DATETIME20")),
        ("TIME8", 26 * 3600, 26 * 3600),
        ("DTIME11", 50 * 3600, 50 * 3600),
        ("DOLLAR8", 5, 5),
    ],
)
def test_formats_of_time(tmp_path, display, stored, wanted):
    path = tmp_path / ("t.dta" if display.startswith("%") else "t.sav")
    assert column(path, [stored, np.nan], display=display).tolist() == [wanted, None]


@pytest.mark.parametrize(
    ("suffix", "options"),
    [
        ("dta", {"version": 10}),
        ("dta", {"version": 12}),
        ("dta", {"version": 13}),
        ("dta", {"version": 15}),
        ("sav", {}),
        ("sav", {"row_compress": True}),
        ("sav", {"compress": True}),
    ],
)
def test_rows_read_in_bulk_are_those_that_pyreadstat_reads(tmp_path, monkeypatch, suffix, options):
    rng, path = np.random.default_rng(1), tmp_path / f"t.{suffix}"
    frame = pd.DataFrame(
        {
            "x": rng.choice([np.nan, -99, 0, 151, 152, 0.25, -1e300], 77),
            "text": rng.choice(["", "a", "eight 88", "a longer text than that"], 77),
            "answer": rng.integers(1, 4, 77, dtype=np.int32),
            "noise": rng.normal(size=77),
        }
    )
    about = {
        "variable_value_labels": {"answer": {1: "no", 2: "perhaps so", 3: "yes"}},
        "column_labels": {"x": "An x"},
    }
    about |= {"missing_ranges": {"x": [-99]}, "note": "A note"} if suffix == "sav" else {}
    getattr(pyreadstat, f"write_{suffix}")(frame, str(path), **about, **options)
    monkeypatch.setattr(labelled, "BULK_CELLS", 0)
    in_bulk, answers = labelled._in_bulk, []
    monkeypatch.setattr(labelled, "_in_bulk", lambda *given: answers.append(in_bulk(*given)) or answers[0])
    quick = read_table(path).rows()
    monkeypatch.setattr(labelled, "_in_bulk", lambda *given: None)
    assert answers[0]
    assert quick == read_table(path).rows()


def test_the_small_types_of_stata_have_missing_values(tmp_path):
    types = {"a": "Int8", "b": "Int16", "c": "Int32", "d": "float32"}
    frame = pd.DataFrame({name: pd.Series([100, None, -5], dtype=kind) for name, kind in types.items()})
    frame.to_stata(tmp_path / "t.dta", version=118, write_index=False)
    assert [each.tolist() for each in read_table(tmp_path / "t.dta").columns.values()] == [
        [100, None, -5]
    ] * 4
