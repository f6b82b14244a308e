import sqlite3
from contextlib import closing

import duckdb
import numpy as np
import pandas as pd
import pytest
from adbc_driver_postgresql import dbapi
from support import run_spec

import slang
from slang.cli import _dispatch as main
from slang.data import database
from slang.data.formats.duckdb import DuckDb
from slang.data.formats.postgresql import PostgreSql
from slang.data.formats.sqlite import Sqlite
from slang.data.large import memory
from slang.editor.surroundings import Surroundings
from slang.session.session import Session

PASSWORD = "correct-horse"
ORDERS = """
    DROP TABLE IF EXISTS orders; DROP TABLE IF EXISTS "a ""b";
    CREATE TABLE orders (n INTEGER, price NUMERIC(8, 2), city TEXT, day DATE, big BIGINT);
    INSERT INTO orders VALUES (1, 19.99, 'Oslo', '2024-01-31', 9007199254740993),
        (2, NULL, 'O''Hare', NULL, 1), (6, 3, NULL, '2024-02-01', NULL);
    CREATE TABLE "a ""b" (x INTEGER)
"""


class Database:
    def __init__(self, kind, address, folder):
        self.kind, self.address, self.folder = kind, address, folder

    def change(self, script):
        connect = {"sqlite": sqlite3.connect, "duckdb": duckdb.connect, "postgres": dbapi.connect}[self.kind]
        with closing(connect(self.address)) as connection, closing(connection.cursor()) as cursor:
            for statement in script.split(";"):
                cursor.execute(statement)
            connection.commit()

    def cells(self, arguments):
        table = run_spec(f'read(env("SHOP"), {arguments})').sections[-1].shown.tables[0]
        return {name: column.tolist() for name, column in table.columns.items()}

    def refusal(self, arguments):
        error = run_spec(f'read(env("SHOP"), {arguments})', status=2).errors[0]
        return f"{error.message} {error.hint}"


@pytest.fixture(params=["sqlite", "duckdb", "postgres"])
def shop(request, tmp_path, monkeypatch):
    kind = request.param
    address = request.getfixturevalue(kind) if kind == "postgres" else str(tmp_path / f"shop.{kind}")
    monkeypatch.setenv("SHOP", address)
    (made := Database(kind, address, tmp_path)).change(ORDERS)
    return made


def only(*kinds):
    return pytest.mark.parametrize("shop", kinds, indirect=True)


def test_a_table_has_the_same_cells_in_every_database(shop):
    assert shop.cells('table="orders"') == {
        "n": [1, 2, 6],
        "price": [19.99, None, 3],
        "city": ["Oslo", "O'Hare", None],
        "day": ["2024-01-31", None, "2024-02-01"],
        "big": ["9007199254740993", "1", None],
    }
    assert shop.cells("table='a \"b'") == {"x": []}
    assert "Did you mean `orders`" in shop.refusal('table="order"')
    assert "no table" in shop.refusal('table="orders; DROP TABLE orders"')
    assert "`orders`" in shop.refusal("")
    assert "nope" in shop.refusal('query="SELECT nope FROM orders"')
    assert "repeated" in shop.refusal('query="SELECT n, n FROM orders"')


def test_values_are_bound_and_never_become_sql(shop):
    query = "query=\"SELECT n, '$low' AS t FROM orders WHERE city = $city AND n > $low;\""
    assert shop.cells(f'{query}, params=c(low=1, city="O\'Hare")') == {"n": [2], "t": ["$low"]}
    assert shop.cells(f"{query}, params=c(low=0, city=\"' OR ''='\")")["n"] == []
    assert "low" in shop.refusal(f'{query}, params=c(city="Oslo")')


@only("sqlite")
def test_a_query_cannot_be_put_together(shop):
    assert "`params`" in shop.refusal('query=paste("SELECT * FROM orders WHERE n =", 1)')
    assert shop.cells('query=c("SELECT n -- the count", "FROM orders")') == {"n": [1, 2, 6]}
    assert "typed out" in run_spec('q <- "SELECT 1"\nread(env("SHOP"), query=q)', status=2).errors[0].message


def test_a_date_can_be_bound(shop):
    query = 'query="SELECT n FROM orders WHERE day > $day"'
    assert shop.cells(f'{query}, params=c(day="2024-01-31")') == {"n": [6]}


@pytest.fixture
def asked(monkeypatch):
    """Gathers each query that is sent, with its values and the number of rows that it gave."""
    found = []

    def spying(run):
        def spy(self, query, params, cells):
            found.append(entry := [query, params, 0])
            for batch in run(self, query, params, cells):
                entry[2] += batch.shape[0]
                yield batch

        return spy

    for kind in (Sqlite, DuckDb, PostgreSql):
        monkeypatch.setattr(kind, "run", spying(kind.run))
    return found


def fill(shop, rows=240):
    rng = np.random.default_rng(1)
    towns = ["'Oslo'", "' Oslo '", "'oslo'", "'O''Hare'", "''", "NULL"]
    cells = (
        f"({at}, {rng.choice(['NULL', *'123'])}, {rng.integers(-9, 9) / 10}, {rng.integers(0, 30) / 10},"
        f" {rng.choice(towns)}, '2024-01-{rng.integers(1, 31):02}', {rng.normal()})"
        for at in range(rows)
    )
    collation = "" if shop.kind == "postgres" else "COLLATE NOCASE"
    shop.change(
        "DROP VIEW IF EXISTS seen; DROP TABLE IF EXISTS sales;"
        "CREATE TABLE sales (n INTEGER, k INTEGER, x REAL,"
        f" price NUMERIC(8, 2), town TEXT {collation}, day DATE, y DOUBLE PRECISION);"
        f"INSERT INTO sales VALUES {', '.join(cells)}; CREATE INDEX by_k ON sales (k, n);"
        "CREATE VIEW seen AS SELECT * FROM sales"
    )


def shown(spec, **options):
    sections = run_spec(spec, **options).sections
    return [table.rows() for each in sections if each.shown for table in each.shown.tables]


def make_large(monkeypatch):
    monkeypatch.setattr(memory, "LARGE_BYTES", 0)
    monkeypatch.setattr(memory, "CELLS_A_BATCH", 400)
    monkeypatch.setattr(memory, "room", lambda: 8 * 240)


CONDITIONS = [
    *("x <= 0.3", "0.1 == x", "k %in% c(1, 3)", "price >= low", 'day == "2024-01-09"'),
    *('town == "Oslo"', "is.na(town)", 'town == "Rome"'),
]
OTHERS = ["k > 1.5", "k != 2", "is.na(k)", 'grepl("^o", town)', 'day > "2024-01-20"', "x > y", "!(x > 0)"]


def test_filters_give_one_answer_in_memory_and_in_the_database(shop, monkeypatch):
    fill(shop)
    rng = np.random.default_rng(1)
    mixed = [f"({a} | {b}) & {c}" for a, b, c in rng.choice(CONDITIONS + OTHERS, (3, 3))]
    lines = [f"d |> filter({each}) |> summarise(rows = n(), s = sum(n))" for each in CONDITIONS + mixed]
    lines += [
        "d |> rename(was = x) |> mutate(x = -was, k = 4 - k) |> filter(x > 0, was < 0, k > 2) |> head(5)",
        "d |> left_join(data.frame(k=1:2, v=3:4), by=k) |> filter(n > 9) |> summarise(s = sum(v), by=town)",
        "d |> filter(k == 2) |> slice_sample(n=3)",
    ]
    spec = "\n".join(['low <- 1.1\nd <- read(env("SHOP"), table="sales")', *lines])
    expected = shown(spec)
    make_large(monkeypatch)
    assert shown(spec) == expected


def test_missing_marks_apply_to_text_and_times_keep_their_offsets(shop, monkeypatch):
    shop.change(
        "DROP TABLE IF EXISTS marked; CREATE TABLE marked (s TEXT, t TEXT); INSERT INTO marked VALUES"
        " ('NA', '2024-01-01 00:10+05:30'), ('a', '2024-01-02 01:00+05:30'), ('b', NULL)"
    )
    spec = """read(env("SHOP"), table="marked", na="NA") |> filter(is.na(s)) |> summarise(rows = n())
    read(env("SHOP"), table="marked") |> summarise(h = hour(max(t, na.rm=TRUE)))"""
    assert shown(spec) == [[{"rows": 1}], [{"h": 1}]]
    make_large(monkeypatch)
    assert shown(spec) == [[{"rows": 1}], [{"h": 1}]]


def test_a_large_table_is_asked_for_few_rows_and_columns(shop, monkeypatch, asked):
    fill(shop)
    make_large(monkeypatch)
    ((found,),) = shown('read(env("SHOP"), table="sales") |> filter(town == "O\'Hare", k > 2.5) |> count()')
    query, values, rows = asked[-1]
    assert 0 < found["n"] <= rows < 40
    assert "O'Hare" in values.values()
    assert not any(word in query for word in ("Hare", "2.5", "price"))


def test_passes_see_one_state_of_the_table(shop, monkeypatch):
    fill(shop)
    make_large(monkeypatch)
    (session := Session()).run('d <- read(env("SHOP"), table="sales")')
    shop.change("UPDATE sales SET n = 0")
    output = session.run("d |> summarise(most = max(n))")
    if shop.kind == "postgres":
        assert output.sections[-1].shown.tables[0].rows() == [{"most": 239}]
    else:
        assert "changed while" in output.errors[0].message


def test_views_and_queries_give_only_the_columns_in_use(shop, monkeypatch, asked):
    fill(shop)
    monkeypatch.setattr(database, "CELLS_A_BATCH", 300)
    for source in ('table="seen"', 'query="SELECT * FROM sales WHERE n >= $n;", params=c(n=0)'):
        spec = f'read(env("SHOP"), {source}) |> summarise(s = sum(k, na.rm=TRUE))'
        assert shown(spec) == shown(spec, forgets=True)
        assert '"k"' in asked[-1][0]
        assert "price" not in asked[-1][0]
    # Columns that prove to be needed must not come from another draw.
    query = "SELECT n, k, n AS twin, x FROM sales ORDER BY random()"
    (rows,) = shown(f'read(env("SHOP"), query="{query}") |> select(n:x)', forgets=True)
    assert len(rows) == 240
    assert all(row["n"] == row["twin"] for row in rows)


@only("sqlite")
def test_an_editor_does_not_connect(shop, asked):
    spec = f'd <- read("{shop.address}", query="SELECT 1 AS x")\ndata("{shop.address}")\nx ~ 1 | lm\nnope(d)'
    spec += f'\ndata(iris)\nfit <- Species ~ . | lda\npredict(fit, "{shop.address}")\n'
    errors = Session(connects=False).run(spec, mode="check").errors
    assert [each.line for each in errors] == [4]
    assert not Surroundings(shop.folder).table(f'read("{shop.address}", table="orders")').columns
    assert not asked


def test_predict_reads_a_table(shop, monkeypatch):
    monkeypatch.chdir(shop.folder)
    run_spec('data(data.frame(n=c(1, 2, 3), y=c(2, 4, 6)))\nfit <- y ~ n | lm\nsave(fit, "m.slm")')
    assert (
        main(["predict", "m.slm", "SHOP", "--env", "--table", "orders", "--keep", "city", "-o", "p.csv"]) == 0
    )
    made = pd.read_csv("p.csv")
    assert list(made.predicted) == pytest.approx([2, 4, 12])
    assert made.city[1] == "O'Hare"


def test_a_query_writes_nothing(shop):
    out = shop.folder / "out"
    for query in (
        "DELETE FROM orders",
        "DELETE FROM orders RETURNING n",
        "SELECT 1; COMMIT; DELETE FROM orders",
        "SELECT 1) AS a; COMMIT; DELETE FROM orders; SELECT * FROM (SELECT 1",
        "WITH gone AS (DELETE FROM orders RETURNING n) SELECT * FROM gone",
        "CREATE TEMP TABLE more AS SELECT 1",
        "PRAGMA query_only = OFF",
        f"VACUUM INTO '{out}'",
        f"ATTACH '{out}' AS other",
        f"COPY orders TO '{out}'",
        "",
    ):
        shop.refusal(f'query="{query}"')
    assert shop.cells('table="orders"')["n"] == [1, 2, 6]
    assert not out.exists()


@only("duckdb")
def test_a_query_reaches_no_other_file(shop):
    (other := shop.folder / "other.csv").write_text("x\n1\n")
    for source in (f"'{other}'", f"read_text('{other}')", f"glob('{shop.folder}/*')"):
        assert "disabled by configuration" in shop.refusal(f'query="SELECT * FROM {source}"')


def test_the_cache_never_serves_a_stale_table(shop):
    session, means = Session(cache=shop.folder / "cache"), []
    for change in ("SELECT 1", "UPDATE orders SET n = 9 WHERE n = 6"):
        shop.change(change)
        output = session.run('data(read(env("SHOP"), table="orders"))\nn ~ 1 | lm | coef')
        means += output.sections[-1].shown.tables[0]["estimate"].tolist()
    assert means == pytest.approx([3, 4])


def test_the_time_limit_stops_a_query(shop):
    endless = "WITH RECURSIVE r(n) AS (SELECT 1 UNION ALL SELECT n FROM r) SELECT count(*) FROM r"
    output = run_spec(f'read(env("SHOP"), query="{endless}")', status=1, seconds=0.15)
    assert "time limit" in output.errors[0].message


@only("sqlite")
def test_loose_cells_are_typed_as_in_a_text_file(shop):
    shop.change(
        "CREATE TABLE t (x REAL, y, day, zip TEXT, z);"
        "INSERT INTO t VALUES (1.5, '2', '13/01/2024', '01234', 1),"
        "('N/A', 3, '01/02/2024', '55555', 2), ('', -9, NULL, NULL, 3), (0.1, 4, NULL, NULL, 'four')"
    )
    assert "row 4: `four` in column `z` is not a number" in shop.refusal('table="t"')
    assert shop.cells('table="t", na=c("four", -9)') == {
        "x": [1.5, None, None, 0.1],
        "y": [2, 3, None, 4],
        "day": ["2024-01-13", "2024-02-01", None, None],
        "zip": ["01234", "55555", None, None],
        "z": [1, 2, 3, None],
    }
    assert "holds bytes" in shop.refusal("query=\"SELECT x'00' AS b\"")


@only("postgres")
def test_the_types_of_postgresql(shop):
    query = (
        "SELECT 0.1::real a, 2.5::money b, interval '36 hours' c, 'infinity'::date d, true e,"
        " '007'::varchar f, timestamptz '2024-01-01 12:00+02' g, 1/3.0 h,"
        " 'NaN'::numeric i, ARRAY[1] j, 1e20::numeric k"
    )
    assert [cells[0] for cells in shop.cells(f'query="{query}"').values()] == [
        *(0.1, 2.5, 1.5, None, True, "007", "2024-01-01 10:00:00+00:00", 1 / 3, None, "{1}"),
        "100000000000000000000",
    ]
    shop.change("CREATE SEQUENCE IF NOT EXISTS counter")
    assert "read-only" in shop.refusal("query=\"SELECT nextval('counter')\"")


@only("postgres")
def test_the_password_is_kept_nowhere(shop, monkeypatch):
    monkeypatch.chdir(shop.folder)
    spec = 'url <- env("SHOP")\nurl\ndata(read(url, table="public.orders"))\nfit <- n ~ 1 | lm\nfit\n'
    result = slang.run(spec + 'save(fit$lm, "m.slm")', cache=shop.folder)
    assert PASSWORD not in result.to_text() + result.to_json() + result.to_html()
    assert not any(
        PASSWORD.encode() in path.read_bytes() for path in shop.folder.rglob("*") if path.is_file()
    )
    assert "only `read`" in run_spec('paste(env("SHOP"))', status=2).errors[0].message
    for wrong in ("horse-1", "horse%zz", "horse@x", "horse/x", "horse?x"):
        monkeypatch.setenv("SHOP", shop.address.replace(PASSWORD, wrong))
        assert "horse" not in shop.refusal('table="orders"') + shop.refusal("sheet=1")
    monkeypatch.setenv("SHOP", shop.address.replace("postgresql", "postgers"))
    assert "horse" not in shop.refusal('table="orders"')
    for typed in (shop.address, shop.address.replace(f":{PASSWORD}", "") + f"?password={PASSWORD}"):
        with pytest.raises(slang.SpecError) as refused:
            slang.run(f'read("{typed}", table="orders")')
        said = str(refused.value)
        assert "env(" in said
        assert PASSWORD not in said


@only("sqlite")
def test_restricted_files_confine_databases_and_env(shop):
    (inside := shop.folder / "inside").mkdir()
    for files in (False, inside):
        assert "may not use `env`" in run_spec('env("SHOP")', status=2, files=files).errors[0].message
        refused = run_spec(f'read("{shop.address}", table="orders")', status=2, files=files).errors[0]
        assert ("outside the folder" if files else "may not use files") in refused.message
    run_spec(f'read("{shop.address}", table="orders")', files=shop.folder)


@only("postgres")
def test_restricted_files_allow_no_connection(shop):
    spec = f'read("{shop.address.replace(f":{PASSWORD}", "")}", table="orders")'
    assert "may not read an address" in run_spec(spec, status=2, files=shop.folder).errors[0].message
