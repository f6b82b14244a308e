import sqlite3
from contextlib import closing

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from pyarrow import parquet
from support import notes_of, run_spec

from slang.cli import _dispatch as main
from slang.data.large import memory
from slang.session import large
from slang.session.session import Session

ROWS = 600


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    rng, made = np.random.default_rng(1), tmp_path_factory.mktemp("large")
    x, g = rng.normal(size=ROWS), rng.choice(["b", "a", "C", None], ROWS, p=[0.4, 0.3, 0.28, 0.02])
    g[-12:] = "late"
    table = pa.table(
        {
            "id": [f"r{row}" for row in range(ROWS)],
            "x": x,
            "z": np.where(rng.random(ROWS) < 0.05, np.nan, 1e6 + rng.normal(size=ROWS)),
            "g": g.tolist(),
            "k": np.sort(rng.choice([2, 9, 10], ROWS))[::-1],
            "w": rng.integers(0, 4, ROWS),
            "day": (np.datetime64("2024-01-01") + rng.integers(0, 90, ROWS)).astype(str),
            "y": np.where(rng.random(ROWS) < 0.02, np.nan, np.exp(x / 2 + rng.normal(size=ROWS) / 3)),
            "sick": np.where(x + rng.logistic(size=ROWS) > 0, "yes", "no"),
            "visits": rng.poisson(np.exp(1 + x / 3)),
        }
    )
    for year, part in ((2023, table[:250]), (2024, table[250:])):
        (made / f"d/year={year}").mkdir(parents=True)
        parquet.write_table(part, made / f"d/year={year}/0.parquet", row_group_size=170)
    return made


def in_batches(monkeypatch, room=8 * ROWS):
    """Make every table large, with too little room to hold two of its columns."""
    monkeypatch.setattr(memory, "LARGE_BYTES", 0)
    monkeypatch.setattr(memory, "CELLS_A_BATCH", 800)
    monkeypatch.setattr(memory, "room", lambda: room)
    monkeypatch.setattr(large, "SAMPLE_ROWS", 60)
    monkeypatch.setattr("slang.data.large.source.MOST_LEVELS", 100)


def tables(spec, folder):
    output = run_spec(spec, folder=folder)
    return [table for each in output.sections if each.shown for table in each.shown.tables]


def assert_agree(spec, folder, monkeypatch, **options):
    expected = tables(spec, folder)
    in_batches(monkeypatch, **options)
    found = tables(spec, folder)
    assert len(found) == len(expected) > 0
    for ours, theirs in zip(found, expected):
        assert list(ours.columns) == list(theirs.columns)
        for name, column in theirs.columns.items():
            assert ours[name].kind == column.kind
            if column.kind == "number":
                np.testing.assert_allclose(ours[name].values, column.values, 1e-6, 1e-9, err_msg=name)
            else:
                assert ours[name].tolist() == column.tolist()


STAGES = [
    "filter(x > -1, g %in% c('a', 'late', 'C'))",
    "filter(k < 10)",
    "mutate(x = ifelse(is.na(z), 0, x * 2), k = k + 1)",
    "drop_na(z)",
    "rename(old = x) |> select(-visits) |> mutate(x = old)",
    "left_join(data.frame(k=c(2, 2, 9), extra=c(1, 2, 3)), by=k)",
    "inner_join(data.frame(g=c('a', 'late', 'C'), more=c('u', 'v', 'u')))",
    "mutate(g = paste(g, cut(x, c(-9, 0, 9))))",
]
ENDS = [
    "summarise(n(), m = mean(x), s = sd(z, na.rm=TRUE), r = sum(y) / n(), last = max(day), by=c(g, year))",
    "summarise(low = min(z, na.rm=TRUE), v = var(x), twice = 2 * v, total = sum(w))",
    "count(f = factor(k), x > 0, wt=y)",
    "count(g, sort=TRUE)",
    "nrow",
    "count()",
    "head(30)",
    "tail(4)",
    "slice_sample(n=20)",
    "slice_sample(n=2, by=k, replace=TRUE)",
]


@pytest.mark.parametrize("seed", range(len(ENDS)))
def test_verbs_give_one_answer_in_memory_and_in_batches(folder, monkeypatch, seed):
    rng = np.random.default_rng(seed)
    stages = [STAGES[at] for at in np.sort(rng.choice(len(STAGES), 3, replace=False))]
    assert_agree(" |> ".join(['read("d")', *stages, ENDS[seed]]), folder, monkeypatch)


NEED_ALL_ROWS = [
    "mutate(c = x - mean(x)) |> head",
    "mutate(before = lag(x)) |> tail",
    "mutate(at = row_number()) |> tail",
    "filter(n() > 300, by=year) |> nrow",
    "mutate(bin = cut(x, 3)) |> count(bin)",
    "summarise(m = median(x), by=g)",
    "arrange(x) |> head",
]


def test_what_needs_all_rows_reads_them_or_refuses(folder, monkeypatch):
    spec = "\n".join(f'read("d") |> {each}' for each in NEED_ALL_ROWS)
    spec += '\ndata("d")\ny ~ x | rpart | nodes\nfit <- y ~ x | lm\nanova(fit)\ny ~ poly(x, 2) | lm | coef'
    assert_agree(spec, folder, monkeypatch, room=1e9)
    in_batches(monkeypatch)
    errors = run_spec(spec, folder=folder, status=2).errors
    assert len(errors) == len(NEED_ALL_ROWS) + 3
    assert all("600 rows in memory" in each.message and "slice_sample" in each.hint for each in errors)


def test_fits_by_passes_are_those_in_memory(folder, monkeypatch):
    studies = [
        "y ~ x * g + z + factor(k) + I(2 * x) | lm(weights=w) | coef(level=0.9); glance",
        "sick ~ x + z + g | glm | coef; glance",
        "visits ~ x + offset(log(k)) | glm(family=poisson) | coef; glance",
        'y ~ 0 + x + year | glm(family=Gamma(link="log")) | coef; glance',
        "y ~ . - day | lm | coef",
    ]
    assert_agree("\n".join(['data("d")', *studies]), folder, monkeypatch)


def test_a_saved_fit_makes_its_columns_again(folder, monkeypatch):
    spec = """data(read("d") |> filter(k < 10) |> mutate(size = exp(x)))
    fit <- y ~ size + g | lm
    save(fit, "m.slm")
    predict(load("m.slm"), data.frame(x=c(0, 1), g=c("a", "late")), interval="prediction")"""
    assert_agree(spec, folder, monkeypatch)


def test_explain_tells_of_the_passes(folder, monkeypatch):
    in_batches(monkeypatch)
    (section,) = Session(folder).run('data("d")\ny ~ x + g | lm', mode="explain").sections
    assert section.shown.tables[0]["term"].tolist() == ["(Intercept)", "x", "g"]
    assert "passes over 600 rows" in section.shown.blocks[-1].text


def test_predict_reads_a_folder_or_a_pattern(folder, monkeypatch):
    monkeypatch.chdir(folder)
    run_spec('data("d")\nfit <- y ~ x + year | lm\nsave(fit, "p.slm")')
    for name, rows in (("d", ROWS), ("d/*2024/*.parquet", 350)):
        assert main(["predict", "p.slm", name, "-o", "p.parquet"]) == 0
        assert parquet.read_table("p.parquet")["row"].to_pylist() == list(range(1, rows + 1))


def test_a_summary_of_no_rows_can_use_an_earlier_one(folder):
    (table,) = tables(
        'read("d") |> filter(x > 99) |> summarise(v = var(x), t = 2 * v, one = n() + 1, two = 2 * one)',
        folder,
    )
    assert table.rows() == [{"v": None, "t": None, "one": 1, "two": 2}]


def test_a_fit_counts_all_rows(folder, monkeypatch):
    spec = 'data("d")\ny ~ z | lm | coef'
    small = run_spec(spec, folder=folder)
    in_batches(monkeypatch)
    output = run_spec(spec, folder=folder)
    assert output.sections[-1].shown.blocks[:2] == small.sections[-1].shown.blocks[:2]
    assert "with a missing predictor" in notes_of(output)


def test_a_join_in_batches_tells_of_repeats(folder, monkeypatch):
    in_batches(monkeypatch)
    output = run_spec('read("d") |> left_join(data.frame(k=c(2, 2), v=1:2), by=k) |> nrow', folder=folder)
    assert "Some rows had several matches." in notes_of(output)


def test_a_level_may_have_its_only_complete_row_in_a_later_batch(tmp_path, monkeypatch):
    rng = np.random.default_rng(1)
    x, g = rng.normal(size=900), ["a", "b"] * 450
    x[0], g[0], g[803] = np.nan, "rare", "rare"
    parquet.write_table(pa.table({"x": x, "g": g, "y": rng.normal(size=900)}), tmp_path / "d.parquet")
    assert_agree('data("d.parquet")\ny ~ x + g | lm | coef', tmp_path, monkeypatch)


@pytest.mark.parametrize("name", ["t.parquet", "t.sqlite"])
@pytest.mark.parametrize("seed", range(2))
def test_levels_are_spelled_as_in_a_small_table(tmp_path, monkeypatch, name, seed):
    rng = np.random.default_rng(seed)
    spellings = ["Yes", "yes", " yes", "YES", "Yes.", "No", "no", "maybe"]
    frame = pd.DataFrame({"said": rng.choice(spellings, 300, p=rng.dirichlet([2] * 8))})
    frame["tied"] = np.tile(rng.permutation(["true", "TRUE", "other"]), 100)
    frame["code"] = [f"{letter}{at}" for letter in "ab" for at in range(140)] + [f"A{at}" for at in range(20)]
    frame.to_parquet(tmp_path / "t.parquet", row_group_size=120)
    with closing(sqlite3.connect(tmp_path / "t.sqlite")) as connection:
        frame.to_sql("t", connection, index=False)
    spec = f'd <- read("{name}")\nd |> count(said, tied)\nd |> filter(code == "a1") |> count(code)'
    assert_agree(spec, tmp_path, monkeypatch, room=10**6)


def test_declared_answers_keep_their_levels_and_order(tmp_path, monkeypatch):
    levels = ["Yes ", "no", "NO", "maybe"]
    pd.DataFrame({"said": pd.Categorical(levels * 50, levels)}).to_parquet(tmp_path / "t.parquet")
    assert_agree('read("t.parquet") |> count(said)', tmp_path, monkeypatch)
