import gzip
import subprocess
import sys

import numpy as np
import pytest

from slang.core.errors import SlangError
from slang.data.bundled import BUNDLED, bundled_path
from slang.data.read import read_batches, read_table
from slang.data.table import Column, Table
from slang.data.types import conform

CLEAN = "city,price,n\nKöln,1234.5,1\nZürich,2.25,2\nKöln,,3\n"
ROWS = [
    {"city": "Köln", "price": 1234.5, "n": 1},
    {"city": "Zürich", "price": 2.25, "n": 2},
    {"city": "Köln", "price": None, "n": 3},
]


@pytest.mark.parametrize(
    ("content", "said"),
    [
        (CLEAN, None),
        (CLEAN.encode("utf-8-sig"), None),
        (CLEAN.replace("\n", "\r\n"), None),
        (CLEAN.replace("\n", "\r"), None),
        (CLEAN.replace(",", ", "), None),
        (CLEAN.replace("\n", ",,\n"), None),
        (CLEAN.replace("1\n", "1\n\n  \n"), None),
        (CLEAN.replace("ö", "o\u0308"), None),
        (CLEAN.encode("utf-16"), "UTF-16"),
        (CLEAN.encode("cp1252"), "Windows-1252"),
        (CLEAN.replace(",", "\t"), 'sep="\\t"'),
        (CLEAN.replace(",,", ",NA,").replace(",", "   "), 'sep=" "'),
        (CLEAN.replace(",", ";").replace(".", ","), 'dec=","'),
        (CLEAN.replace(",", ";").replace(".", ",").replace("1234", "1.234"), "thousands"),
        (CLEAN.replace("1234.5", '"1,234.5"'), "thousands"),
        (CLEAN.replace(",,", ",?,"), "`?` as missing in `price`"),
        ("Prices,,\n,,\n" + CLEAN, "skip=2"),
        ("Exported:,today\n\n" + CLEAN, "skip=2"),
        ("sep=;\n" + CLEAN.replace(",", ";"), 'sep=";"'),
        (CLEAN + ",,\n,,\n", "2 empty rows"),
    ],
)
def test_a_file_as_people_save_it_reads_as_the_clean_one(read, content, said):
    assert read(content).rows() == ROWS
    assert [said in each for each in read.notes] == [True] if said else not read.notes


def test_gzip_and_gbk(read):
    assert read(gzip.compress(CLEAN.encode()), "t.CSV.gz").rows() == ROWS
    assert read("性别,年龄\n男,1\n女,2\n".encode("gbk"))["性别"].tolist() == ["男", "女"]


def test_headers(read):
    assert list(read("39, State-gov\n50, Private\n").columns) == ["V1", "V2"]
    assert read("1,a\n2,b\n", names=("x", "y"))["x"].tolist() == [1, 2]
    assert list(read("land,2019,2020\nPeru,1,5\nChad,2,3\n").columns) == ["land", "2019", "2020"]
    assert list(read("a,,c\nx,y,z\nu,v,w\n").columns) == ["a", "V2", "c"]
    for text in ('"","x"\n"a",1\n"b",2\n', '"x"\n"a" 1\n"b" 2\n'):
        assert read(text, "t.txt").rows() == [{"row.names": "a", "x": 1}, {"row.names": "b", "x": 2}]


@pytest.mark.parametrize(
    ("cells", "kind", "values"),
    [
        ("01234|90210", "factor", None),
        ("12345678901234567890|1", "factor", None),
        ("None|?|null", "factor", None),
        ("F|T", "factor", None),
        ("1.2.3|1.10.2", "factor", None),
        ("true|FALSE|NA", "logical", [True, False, None]),
        ("Yes|yes|Yes|No", "factor", ["Yes", "Yes", "Yes", "No"]),
        ("$3|($4.50)|−$2", "number", [3, -4.5, -2]),
        ("1e3|#N/A|-|0.5", "number", [1000, None, None, 0.5]),
        ("31/01/2024|01/02/2024", "date", ["2024-01-31", "2024-02-01"]),
        ("1/31/24|1/2/24", "date", ["2024-01-31", "2024-01-02"]),
        ("01.02.2024|3 Mar 2024|Jan 5, 2024", "date", ["2024-02-01", "2024-03-03", "2024-01-05"]),
        (
            "2024-01-31T10:00:00+02:00|2024/1/31 1:30 PM",
            "date",
            ["2024-01-31 10:00:00+02:00", "2024-01-31 13:30:00"],
        ),
    ],
)
def test_types(read, cells, kind, values):
    column = read("x,y\n" + "".join(f'"{cell}",1\n' for cell in cells.split("|")))["x"]
    assert (column.kind, column.tolist()) == (kind, values or cells.split("|"))


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("x,y\n1,2\n\n3,4,5\n6,7\n", "line 4: the row has 3 cells"),
        ("x,y\n1,2\n3\n", "line 3: the row has 1 cell"),
        ("x,x\n1,2\n", "line 1: the column name `x` is repeated"),
        ('x,y\n1,"a\n2,b\n3,c\n', "line 2: a quote is never closed"),
        ("x,y\n1,a\n2,b\n\nabout 3,c\n4,d\n", "line 5: `about 3` in column `x` is not a number"),
        ('x,y\n"1,234",a\n5,b\n', "line 2: the comma of `1,234` in column `x`"),
        ("x,y\n01/02/2024,a\n", "line 2: `01/02/2024` in column `x` may have the day"),
        ("", "is empty"),
        ("\n \n", "is empty"),
        (bytes(range(256)) * 4, "binary"),
    ],
)
def test_bad_input_names_the_file_and_the_cause(read, content, message):
    with pytest.raises(SlangError, match=message) as caught:
        read(content)
    assert "`t.csv`" in caught.value.message


def test_options_settle_what_is_ambiguous(read):
    text = 'x,d,n\n"1,234",01/02/2024,-9\n'
    first = read(text, dec=".", types={"d": "dmy"}, na=["-9"])
    assert first.rows() == [{"x": 1234, "d": "2024-02-01", "n": None}]
    assert read(text, dec=",", types={"d": "mdy"}).rows() == [{"x": 1.234, "d": "2024-01-02", "n": -9}]


def test_new_rows_get_the_training_types(read):
    like = Table.of({"zip": ["01", "1"], "x": [1.0, 2.0], "ok": ["Yes", "No"]}).take(slice(0))
    assert read("zip,x,ok\n1,,yes\n", like=like).rows() == [{"zip": "1", "x": None, "ok": "Yes"}]
    assert conform(Table.of({"zip": [1], "x": ["2"]}), like).rows() == [{"zip": "1", "x": 2}]
    with pytest.raises(SlangError, match="row 1: `big` in column `x` is not a number"):
        conform(Table.of({"x": ["big"]}), like)


def test_what_comes_late_in_a_large_file_counts(tmp_path):
    values = np.random.default_rng(1).normal(size=250_000)
    path = tmp_path / "large.csv"
    path.write_text("x,zip\n" + "".join(f"{x},{1000 + i % 9}\n" for i, x in enumerate(values)) + "?,0100\n")
    table = read_table(path)
    np.testing.assert_array_equal(table["x"].values, [*values, np.nan])
    assert table["zip"].tolist()[-2:] == ["1006", "0100"]
    batches = list(read_batches(path, table.take(slice(0)), 50_000))
    assert max(map(len, batches)) == 50_000
    assert Table.concat(batches)["zip"].tolist() == table["zip"].tolist()


@pytest.mark.parametrize("name", BUNDLED)
def test_bundled_sets_have_the_rows_they_claim(name):
    assert f"({len(read_table(bundled_path(name.upper()))):,} rows)" in BUNDLED[name]


def test_plain_files_import_little():
    code = (
        "import sys; from slang.data.read import read_table; from slang.data.bundled import bundled_path\n"
        "read_table(bundled_path('iris')); assert 'pyarrow' not in sys.modules\n"
        "read_table(bundled_path('census'))\n"
        "assert not {'pandas', 'pyarrow.compute', 'charset_normalizer'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", code], check=True)


@pytest.mark.parametrize("pattern", ["01/{month:02}/{year}", "{month}/1/{year}"])
def test_a_monthly_series_shows_the_order_of_its_dates(read, pattern):
    days = [pattern.format(month=month, year=year) for year in (2023, 2024) for month in range(1, 13)]
    assert read("\n".join(["d", *days])).rows()[1] == {"d": "2023-02-01"}
    assert "first" in read.notes[0]
    with pytest.raises(SlangError, match="day or the month first"):
        read("\n".join(["d", *days[:12]]))


def test_doubtful_dates_to_predict_get_a_hint_that_needs_no_option(tmp_path):
    (tmp_path / "t.csv").write_text("d\n01/02/2024\n")
    with pytest.raises(SlangError) as caught:
        list(read_batches(tmp_path / "t.csv", Table({"d": Column(np.empty(0), "date")})))
    assert caught.value.hint.startswith("Write dates as 2024-01-31")


def test_one_chinese_word_is_not_taken_for_utf16(read):
    assert read("x,y,s\n1,2,北京市\n3,4,plain\n".encode("gb18030"))["s"].tolist() == ["北京市", "plain"]
