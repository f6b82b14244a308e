"""Files as offices, survey tools and instruments write them."""

import random
import re

import pandas as pd
import pytest
from support import rows_of, run_spec

from slang.core.errors import SlangError
from slang.data.formats import delimited
from slang.data.frames import from_frame
from slang.data.read import read_table


@pytest.mark.parametrize(
    ("content", "na"),
    [
        ("x;y\n1,5;1\n-200,0;2\n-200;3\n", "-200"),
        ("x;y\n1,5;1\n-9,90;2\n-9,9;3\n", "-9.9"),
        ("x;y\n1,5;1\n-9,90;2\n-9,9;3\n", "-9,9"),
        ("x,y\n1.5,1\n-200.0,2\n-2e2,3\n", "-200"),
        ("x,y\n1.5,1\n:,2\n***,3\n", "NA"),
        ("x,y\n1.5,1\n...,2\n…,3\n", "NA"),
    ],
)
def test_missing_marks_among_numbers(read, content, na):
    assert read(content, na=[na])["x"].tolist() == [1.5, None, None]


def test_a_code_as_a_mark_matches_only_its_spelling_and_symbols_alone_are_levels(read):
    assert read("x,y\n7,1\n007,2\n", na=["007"])["x"].tolist() == [7, None]
    assert read("x,y\n***,1\n*,2\n")["x"].tolist() == ["***", "*"]


def test_commas_are_text_in_a_table_with_decimal_points(read):
    text = 'a,b,x\n"1,3","2,4",0.5\n2,"1,2",1\n'
    assert read(text).rows()[0] == {"a": "1,3", "b": "2,4", "x": 0.5}
    assert read(text, types={"a": "number"})["a"].tolist() == [1.3, 2]
    assert read('a,x\n"1,3",5\n2,1\n')["a"].tolist() == [1.3, 2]
    assert from_frame(pd.DataFrame({"a": ["1,3", "2"], "x": [0.5, 1]}))["a"].tolist() == ["1,3", "2"]


@pytest.mark.parametrize(
    ("cells", "kind"),
    [
        ("2008-09 2011-12", "factor"),
        ("2009/10 2010/11 2011/12 2012/13 ?", "factor"),
        ("1999-00 2000-01", "factor"),
        ("2008-09 2008-10", "date"),
    ],
)
def test_fiscal_years_are_not_months(read, cells, kind):
    assert read("x,y\n" + "".join(f"{cell},1\n" for cell in cells.split()))["x"].kind == kind


@pytest.mark.parametrize(
    "described",
    [
        'Start Date,Age,Comment\n"{""ImportId"":""a""}","{""ImportId"":""b""}","{""ImportId"":""c""}"\n',
        "Start Date,Age,Comment\n",
        'When,"How old\nare you?",Anything else?\n',
        ",Response,Open-Ended Response\n",
        ",[years],\n",
        ",%,\n",
    ],
)
def test_rows_that_describe_the_columns_are_left_out(read, described):
    table = read("StartDate,Q1,Q2\n" + described + "2024-05-01,25,ok\n2024-05-02,31,no\n")
    assert table["Q1"].tolist() == [25, 31]
    assert "under the header left out" in read.notes[0]


def test_an_odd_first_row_of_data_is_not_left_out(read):
    assert len(read("q,n\nWhy?,\nHow?,1\nWho?,2\n")) == 3
    with pytest.raises(SlangError, match="line 2: `Prefer not to say`"):
        read("who,age\nAda,Prefer not to say\nBo,1\nCy,2\nDi,3\n")


def test_a_last_row_is_left_out_only_if_it_sums_the_others(read):
    assert read("who,n\na,1.5\nb,2\nTotal,3.5\n,\n")["n"].tolist() == [1.5, 2]
    assert read("who,n\nShell,1.5\nBP,2\nTotal,3\n")["n"].tolist() == [1.5, 2, 3]


@pytest.mark.parametrize(
    "content", ['1.5   8  4\t"a b"\n2.5   6  3\t"c"\n', '1.5\t8\t4\t"a b"\n2.5\t\t6\t3\t\tc\n']
)
def test_tabs_among_spaces_are_spacing(read, content):
    assert list(read(content, "t.data").rows()[1].values()) == [2.5, 6, 3, "c"]


def test_spaces_within_cells_of_a_tabbed_file_stay(read):
    assert read("place\tn\n59.9 10.7\t1\n60.4 5.3\t2\n", "t.txt")["place"].tolist()[0] == "59.9 10.7"
    assert read("New York\t1\nSan Jose\t2\n", "t.txt")["V1"].tolist()[0] == "New York"


@pytest.mark.parametrize("options", [{}, {"header": False}, {"names": ["V1", "V2", "V3"]}])
def test_a_title_above_a_table_with_no_header(read, options):
    table = read("|1x3 Cross validator\n51, State, 29\n67, Private, 53\n64, ?, 35\n", "t.txt", **options)
    assert table["V1"].tolist() == [51, 67, 64]


def test_small_and_large_files_are_read_alike(tmp_path, monkeypatch):
    cells = ["1", "-2.5", " 3 ", "", " ", "NA", "?", "07", "a", "-9.0", "1e3", "inf", '"4"', '""', "'=1"]
    cells += [' "q"', ' "a,b"', '"a\r\nb"', '"a\nb"', '"x""y"', '"x" ', 'x"y', '"x"y', '"1,5"', "1,", '"']
    rng, path = random.Random(1), tmp_path / "t.csv"
    monkeypatch.setattr(delimited, "HEAD_ROWS", 3)

    def outcome(bulk_bytes):
        monkeypatch.setattr(delimited, "BULK_BYTES", bulk_bytes)
        try:
            return read_table(path, na=["NA", "-9"]).rows()
        except SlangError as error:
            return error.message

    for _ in range(300):
        late = [",".join(rng.choices(cells, k=2)) for _ in range(rng.randint(1, 2))]
        path.write_bytes(rng.choice(["\n", "\r\n"]).join(["x,s", "1,a", "2,b", *late, "5,c"]).encode())
        assert outcome(0) == outcome(10**9), late


@pytest.mark.parametrize("name", ["x", "2021", "a b", "NA"])
def test_hints_about_odd_cells_work_when_pasted(tmp_path, name):
    path = tmp_path / "t.csv"
    path.write_text(f"{name},y\n" + "1,a\n2,b\n-9,b\n" * 3 + 'lost,a\n"a ""b""",b\n')
    call = f'read("{path}", header=TRUE, %s) |> describe'
    hint = run_spec(call % "na=-9", status=2).errors[0].hint
    marks, types = re.findall("`(.*?)`", hint)
    assert rows_of(run_spec(call % marks), "describe")[0]["missing"] == 5
    assert rows_of(run_spec(call % types), "describe")[0]["type"] == "factor"


@pytest.mark.parametrize("bulk_bytes", [0, 10**9])
def test_a_late_quoted_comma_does_not_turn_decimals_into_thousands(bulk_bytes, tmp_path, monkeypatch):
    monkeypatch.setattr("slang.data.formats.delimited.BULK_BYTES", bulk_bytes)
    path = tmp_path / "t.csv"
    path.write_text("h,code\n" + "1.459,\n" * 900 + '1.512,"2,3"\n')
    with pytest.raises(SlangError, match=r"`1\.459` may mark thousands or decimals"):
        read_table(path)
    assert read_table(path, dec=".")["h"].tolist()[0] == 1.459
