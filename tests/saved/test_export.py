"""An exported model must give what `predict` gives, in each database and in ONNX Runtime."""

import csv
import io
import re
import sqlite3
import subprocess

import duckdb
import numpy as np
import onnxruntime
import pandas as pd
import pytest
from support import run_spec

import slang

NAME = 'it\'s "x"'


def table(seed, rows, towns):
    rng = np.random.default_rng(seed)
    d = pd.DataFrame(
        {
            "a": rng.normal(size=rows).round(2),
            NAME: rng.gamma(2, size=rows),
            "town": rng.choice(towns, rows),
            "many": rng.choice([f"m{at}" for at in range(70)], rows),
            "k": rng.integers(0, 4, rows).astype(float),
            "flag": pd.array(rng.random(rows) < 0.5, "boolean"),
            "when": pd.Timestamp("1999-12-01") + pd.to_timedelta(rng.integers(0, 900, rows), "D"),
        }
    )
    signal = d.a + np.log(d[NAME]) + (d.town == "O'Hare") + d.flag.astype(float) + rng.normal(size=rows)
    d["y"] = np.exp(signal / 3)
    d["two"] = np.where(signal > 1, "won't", "will")
    d["three"] = np.array(["lo", 'm"d', "hi"])[np.digitize(signal, [0.5, 2])]
    for name in ("a", NAME, "town", "flag", "when"):
        d[name] = d[name].mask(rng.random(rows) < 0.1)
    return d


TRAIN = table(1, 300, ["Oslo", "O'Hare", "Åre", "Rome"])
NEW = table(2, 120, ["Oslo", "O'Hare", "Åre", "Rome", "Unseen"]).drop(columns=["y", "two", "three"])
NEW.loc[:3, NAME], NEW.loc[4:6, "k"], NEW.loc[7:8, "a"] = [0, -1, 1e6, 2], 9, 0
X = f"a + `{NAME}` + town + flag"
MUTATED = f"""mutate(g = a - median(a, na.rm=TRUE), by=c(town, k)) |> mutate(
    l = log(`{NAME}`), z = (a - mean(a, na.rm=TRUE)) / sd(a, na.rm=TRUE), r = 1 / a > 2, s = scale(a),
    p = pmax(a, k - 2)^1.5 + round(a, 1), c = cut(a, c(-1, 0, 0.5, 9)), m = k %% 3 + a %/% 0.25,
    w = ifelse(a > 0 & town != "Oslo" | !flag, "up", town),
    e = case_when(is.na(a) ~ 3, town %in% c("Åre", "Unseen") ~ sqrt(a), k %in% 1:2 ~ cos(a), TRUE ~ tanh(a)),
    t = year(when) + month(when) * day(when) / weekday(when) + (when > "2001-01-01"), a = coalesce(a, k))"""
TEXTS = """mutate(low = tolower(town), up = toupper(substr(town, 1, 2)), size = nchar(town),
    start = substr(many, 3, 9), found = grepl("å", tolower(town)), without = gsub("'H", "", town),
    both = paste(town, "%", substr(many, 0, 2), sep="'"))"""
STUDIES = {
    "lm": f"y ~ {X} + town:a + factor(k) * flag + poly(k, 2):a + when + offset(k / 2) | lm",
    "fe": "y ~ a + fe(town) + fe(k) | lm",
    "mutate": f"data(d |> {MUTATED})\ny ~ l + z + r + g + s + p + c + w + m + e + t + a | impute | lm",
    "splines": f"y ~ ns(a, 4) + bs(`{NAME}`, 6, degree=2) + bs(k, knots=1):flag + ns(when, 2) | lm",
    "text": f"data(d |> {TEXTS})\ny ~ low + up + size + start + found + without + both | impute | ridge",
    "ordered": 'y ~ ordered(town, c("Rome", "Oslo", "Åre")) * a + factor(k, 0:3, c(1, 2, 1, 3)) | step',
    "probit": f"two ~ {X} | glm(family=binomial(link=probit)) |> threshold(0.3)",
    "gamma": f"y ~ {X} | glm(family=Gamma(link=log)) |> clip(1, 2)",
    "multinom": f"three ~ {X} + k | scale | pca(2) | multinom |> calibrate",
    "lasso": f"y ~ {X} + many + when | dates(when) | encode(many) | lump(2) | top(5) | target(log) | lasso",
    "rpart-loss": f"three ~ {X} | rpart(loss=c(lo=6, hi=2))",
    "subsets": f"y ~ {X} | subsets(2)",
    "pls": f"y ~ {X} | pls(2)",
    "rpart": f"three ~ {X} + k | rpart(cp=0.002, minsplit=5)",
    "c45": f"two ~ {X} | c45",
    "rf": f"three ~ {X} + many | rf(ntree=12)",
    "boost": f"y ~ {X} + many | boost(n.trees=45)",
    "vote": f"three ~ {X} | balance | ensemble(ridge, rpart, boost(n.trees=5), vote=2)",
    "trim": f"y ~ {X} | ensemble(lm, rf(ntree=3), rpart, null, trim=0.25)",
    "stack": f"two ~ {X} | ensemble(glm, rpart, stack=glm)",
}


@pytest.fixture(scope="module", params=STUDIES)
def saved(request, tmp_path_factory):
    folder = tmp_path_factory.mktemp("export")
    *data, study = STUDIES[request.param].rsplit("\n", 1)
    lines = [*(data or ["data(d)"]), f"fit <- {study} | holdout"]
    endings = ["slm"] if request.param == "text" else ["slm", "onnx"]
    lines += [f'save(fit, "{folder}/m.{ending}")' for ending in endings]
    lines += [
        f'save(fit, "{folder}/{each}.sql", dialect={each}, table="new rows")'
        for each in ("sqlite", "duckdb", "postgresql")
    ]
    slang.run("\n".join(lines), values={"d": TRAIN})
    return folder, slang.load(folder / "m.slm").predict_table(NEW)


def assert_same(found, wanted):
    assert list(found.columns) == list(wanted.columns)
    for name, column in wanted.items():
        if column.dtype.kind in "fi":
            np.testing.assert_allclose(found[name].astype(float), column, rtol=1e-9, atol=1e-9, err_msg=name)
        else:
            assert list(found[name]) == list(column)


def test_sqlite(saved):
    folder, wanted = saved
    connection = sqlite3.connect(":memory:")
    NEW.to_sql("new rows", connection, index=False)
    connection.execute("""UPDATE "new rows" SET a = '' WHERE a IS NULL""")
    assert_same(pd.read_sql((folder / "sqlite.sql").read_text(), connection), wanted)


def test_duckdb(saved):
    folder, wanted = saved
    connection = duckdb.connect().register("new rows", NEW)
    assert_same(connection.execute((folder / "duckdb.sql").read_text()).df(), wanted)


def test_postgresql(saved, postgres):
    folder, wanted = saved
    columns = 'a numeric, "it\'s ""x""" float8, town text, many varchar, k real, flag boolean, "when" date'
    script = f"""CREATE TEMP TABLE "new rows" ({columns}); COPY "new rows" FROM STDIN CSV;
{NEW.to_csv(index=False, header=False)}\\.
{(folder / "postgresql.sql").read_text()}"""
    command = ["psql", "-q", "--csv", "-v", "ON_ERROR_STOP=1", postgres]
    shown = subprocess.run(command, input=script, capture_output=True, text=True)
    assert not shown.stderr
    assert_same(pd.DataFrame(csv.DictReader(io.StringIO(shown.stdout))), wanted)


def test_onnx(saved):
    folder, wanted = saved
    if not (folder / "m.onnx").exists():
        source = f'data(iris)\nfit <- Sepal.Length ~ nchar(Species) | lm\nsave(fit, "{folder}/m.onnx")'
        assert "a function of text" in run_spec(source, status=2).errors[0].message
        return
    session = onnxruntime.InferenceSession(folder / "m.onnx")
    rows = NEW.assign(when=(NEW.when - pd.Timestamp(0)).dt.days, town=NEW.town.fillna(""))
    given = {
        each.name: rows[each.name].to_numpy(object)
        if each.type == "tensor(string)"
        else rows[each.name].to_numpy(float, na_value=np.nan)
        for each in session.get_inputs()
    }
    found = dict(zip((each.name for each in session.get_outputs()), session.run(None, given)))
    assert_same(pd.DataFrame(found), wanted.drop(columns=["model", "row"]))


@pytest.mark.parametrize(
    ("study", "named"),
    [
        ("Species ~ . | knn", "`knn` cannot"),
        ("Species ~ . | ensemble(rpart, nb)", "`nb` cannot"),
        ("~ Sepal.Length | kmeans(2)", "neither classes nor numbers"),
        ("Sepal.Length ~ clean_text(Species) | lm", "`clean_text` cannot"),
        ('Sepal.Length ~ grepl("^v", Species) | lm', "`grepl` with a regular expression"),
        ("Sepal.Length ~ . | impute(knn) | lm", "The step `impute"),
    ],
)
def test_what_cannot_be_exported_is_refused_by_name(study, named, tmp_path):
    source = f'data(iris)\nfit <- {study}\nsave(fit, "{tmp_path}/m.sql", dialect=sqlite, table="t")'
    assert named in run_spec(source, status=2).errors[0].message
    assert not list(tmp_path.iterdir())


def test_a_query_keeps_the_identifier_and_stops_on_an_absent_column(tmp_path):
    cars = pd.DataFrame(
        {"id": [f"c{at}" for at in range(60)], "x": np.arange(60) % 7, "y": np.arange(60) % 5 / 2}
    )
    slang.run(
        f'data(d)\nfit <- y ~ . | lm\nsave(fit, "{tmp_path}/m.sql", dialect=sqlite, table="t")',
        values={"d": cars},
    )
    connection, query = sqlite3.connect(":memory:"), (tmp_path / "m.sql").read_text()
    cars.to_sql("t", connection)
    assert list(pd.read_sql(query, connection).id) == list(cars.id)
    cars.drop(columns="x").to_sql("t", connection, if_exists="replace")
    with pytest.raises(sqlite3.OperationalError, match="no such column"):
        connection.execute(query)


UNTIDY = """x,answer,town,at
1,yes,Oslo ,2024-01-01 23:30:00+05:30
-999,Yes,Oslo,2024-01-02 01:00:00+05:30
3,no,none,2024-03-01 12:00:00-08:00
4,yes,Orle\u0301ans,2024-07-01 00:10:00+00:00
2,NO,Rome,
"""


@pytest.mark.parametrize("dialect", ["sqlite", "duckdb", "postgresql"])
def test_a_query_reads_cells_as_predict_does_in_any_time_zone(dialect, tmp_path, request):
    rows = pd.concat([pd.read_csv(io.StringIO(UNTIDY))] * 8, ignore_index=True)
    rows["y"] = np.arange(40) % 5 * 1.5
    rows.assign(utc=pd.to_datetime(rows["at"], utc=True)).to_csv(tmp_path / "t.csv", index=False)
    spec = f"""data(read("{tmp_path}/t.csv", na=c("-999", "none")))
    fit <- y ~ x + answer + town + is.na(town) + at + hour(at) + utc + hour(utc) | impute | ridge(lambda=1)
    save(fit, "{tmp_path}/m.sql", dialect={dialect}, table="t")
    predict(fit, "{tmp_path}/t.csv")"""
    wanted, query = slang.run(spec).table().predicted, (tmp_path / "m.sql").read_text()
    cells = pd.read_csv(tmp_path / "t.csv").astype(object).map(lambda c: "NULL" if c != c else repr(c))
    setup = f"""CREATE TEMP TABLE t (x float8, answer text, town text, "at" text, y float8, utc timestamptz);
    INSERT INTO t VALUES ({"), (".join(map(", ".join, cells.to_numpy()))});"""
    zone = "SET TimeZone = 'America/New_York';"
    if dialect == "sqlite":
        connection = sqlite3.connect(":memory:")
        connection.executescript(setup)
        found = pd.read_sql(query, connection)
        connection.execute("UPDATE t SET x = '1,5'")
        with pytest.raises(sqlite3.OperationalError, match="not a plain number: 1,5"):
            connection.execute(query).fetchall()
    elif dialect == "duckdb":
        found = duckdb.connect().execute(zone + setup + query).df()
    else:
        command = ["psql", "-q", "--csv", request.getfixturevalue("postgres")]
        shown = subprocess.run(command, input=zone + setup + query, capture_output=True, text=True)
        found = pd.read_csv(io.StringIO(shown.stdout))
    np.testing.assert_allclose(found.predicted, wanted, rtol=1e-9, atol=1e-9)


def test_duckdb_is_given_no_long_lists(tmp_path):
    save = f'save(fit, "{tmp_path}/m.sql", dialect=duckdb, table="t")'
    slang.run(f"data(d)\nfit <- three ~ many | rf(ntree=3)\n{save}", values={"d": TRAIN})
    query = (tmp_path / "m.sql").read_text()
    assert "substr(" in query
    assert not re.search(r"IN \((\d+, ){4}", query)
