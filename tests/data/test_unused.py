"""Putting off the columns that a spec does not name changes no result."""

import sqlite3
from contextlib import closing

import duckdb
import numpy as np
import pandas as pd
import pytest
from support import run_spec

import slang
from slang.data import database, read
from slang.data.cells import Uses
from slang.data.deferred import Deferred
from slang.data.formats import delimited
from slang.render.markdown import render_markdown
from slang.session.session import Session

NAMES = ["t.csv", "t.parquet", "t.sqlite", "t.duckdb", "parts"]


@pytest.fixture(autouse=True)
def all_files_are_large(monkeypatch):
    monkeypatch.setattr(read, "LARGE_BYTES", 0)
    monkeypatch.setattr(delimited, "BULK_BYTES", 0)
    monkeypatch.setattr(database, "CELLS_A_BATCH", 1400)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder, rng = tmp_path_factory.mktemp("unused"), np.random.default_rng(1)
    frame = pd.DataFrame(rng.normal(size=(150, 8)).round(4), columns=[f"x{at}" for at in range(8)])
    frame = frame.assign(a=rng.integers(0, 3, 150), b=rng.integers(0, 2, 150), g=rng.choice(["u", "v"], 150))
    frame = frame.assign(shop_id=rng.integers(0, 9, 150), who=[f"p{at}" for at in range(150)])
    frame.to_csv(folder / "t.csv", index=False)
    frame.to_parquet(folder / "t.parquet")
    frame.to_parquet(folder / "parts", partition_cols=["g"], index=False)
    pd.concat([frame, frame[:60]]).drop(columns="who").to_csv(folder / "copies.csv", index=False)
    with closing(sqlite3.connect(folder / "t.sqlite")) as connection:
        frame.to_sql("t", connection, index=False)
        connection.execute("CREATE INDEX covering ON t (who, x0, x1, x2, a, b, g, shop_id)")
    with duckdb.connect(folder / "t.duckdb") as connection:
        connection.from_df(frame).create("t")
    return folder


def same(spec, folder, status=0):
    lazy, whole = (run_spec(spec, folder=folder, forgets=each, status=status) for each in (True, False))
    assert (render_markdown(lazy), lazy.errors) == (render_markdown(whole), whole.errors)
    return render_markdown(lazy)


@pytest.mark.parametrize("name", NAMES)
def test_a_study_leaves_most_columns_unread(folder, name):
    spec = f'd <- read("{name}")\ndata(d)\nfit <- x0 ~ x1 | lm | cv(3)\nfit\npredict(fit, d)'
    (session := Session(folder, forgets=True)).run(spec)
    assert sum(isinstance(each, Deferred) for each in session.state.table.columns.values()) >= 6
    assert "p14" in same(spec, folder)


@pytest.mark.parametrize(
    "spec",
    [
        'read("t.parquet") |> filter(x1 > 0) |> arrange(x2) |> head(3)',
        'read("parts") |> select(x2:x5) |> tail(2)',
        'read("t.sqlite") |> summarise(m = mean(x3), by=g)',
        'd <- read("t.csv") |> filter(x1 > 0) |> drop_na()\nd[[paste("x", 7, sep="")]]',
        'data(read("t.csv") |> summarise(m = mean(x3), v = mean(x1), by=shop_id))\nm ~ v | lm | cv(3); worst',
        'data("t.duckdb")\na ~ b | lm | cv(3)',
        'd <- read("t.csv")\ndata(d)\nfit <- x0 ~ x1 | lm\npredict(fit, d |> slice_sample(n=3))',
    ],
)
def test_a_column_is_read_when_it_proves_to_be_needed(folder, spec):
    assert same(spec, folder)


def test_python_reads_every_column_only_of_the_tables_that_it_can_be_asked_for(tmp_path):
    (tmp_path / "t.csv").write_text("x,bad\n" + "1,2\n3,4\n5,6\n" * 50 + "7,oops\n")
    result = slang.run('total <- read("t.csv") |> summarise(s = sum(x))', files=tmp_path)
    assert result.table("total").s[0] == 457
    assert slang.run("seed(1)", data=tmp_path / "t.csv").ok
    with pytest.raises(slang.SpecError, match="oops"):
        slang.run('d <- read("t.csv")\nd |> summarise(s = sum(x))', files=tmp_path)


def test_copies_of_rows_are_still_found(folder):
    assert "60 rows repeat others" in same('data("copies.csv")\na ~ b | lm | cv(3)', folder)


def test_a_misspelt_column_still_gets_its_hint(folder):
    same('data("t.csv")\nx0 ~ X5 | lm', folder, status=2)


@pytest.mark.parametrize(
    ("rows", "status"),
    [
        (",,,\n,,,9\n", 0),
        ("Total,,,6.5\n", 0),
        ('c,3,"4\n5",1\n', 0),
        ('c,3,"4,1\nd,3,4,1\n', 2),
        ("c,3\n", 2),
    ],
)
def test_unread_columns_still_decide_what_is_a_row(tmp_path, rows, status):
    (tmp_path / "t.csv").write_text("k,x,y,z\na,1,u,2.5\nb,2,v,4\n" + rows)
    same('read("t.csv") |> summarise(rows = n(), s = sum(x, na.rm=TRUE))', tmp_path, status)


def test_a_file_that_changed_is_not_mixed_with_its_old_rows(tmp_path):
    (path := tmp_path / "t.csv").write_text("x,y\n1,2\n3,4\n")
    table = read.read_table(path, uses=Uses(frozenset("x"), studies=False))
    path.write_text("x,y\n3,4\n1,20\n")
    with pytest.raises(Exception, match="changed while"):
        table["y"].tolist()
