"""The quick ways through large sources give what the careful ones do."""

import random
import tracemalloc

import numpy as np
import pandas as pd
import pytest
import xlsxwriter

from slang.core.errors import SlangError
from slang.data import numbers
from slang.data.formats import _bulk, arff, delimited, records
from slang.data.frames import from_frame
from slang.data.read import read_batches, read_table


@pytest.mark.parametrize(
    ("last", "quick"),
    [
        ('{"x": 2, "s": null, "b": false}', True),
        ('{"s": "2024-01-31"}', True),
        ('{"x": 9007199254740993}', False),
        ('{"x": "?"}', False),
        ('{"s": 1}', False),
        ('{"new": {"y": 1}}', False),
    ],
)
def test_json_lines(tmp_path, monkeypatch, last, quick):
    path = tmp_path / "t.jsonl"
    path.write_text('{"x": 1.5, "s": "a", "b": true}\n' * 2000 + last)
    careful = read_table(path).rows()
    monkeypatch.setattr(records, "_ARROW_BYTES", 0)
    if quick:
        monkeypatch.delattr(records, "_by_python")
    assert read_table(path).rows() == careful


def test_arff_in_several_batches(tmp_path, monkeypatch):
    monkeypatch.setattr(arff, "_CELLS_A_BATCH", 0)
    path = tmp_path / "t.arff"
    text = "@attribute x real\n@attribute s string\n@data\n" + "1,7\n" * 450 + "% note\n?, '8'\n"
    path.write_text(text)
    assert read_table(path).rows() == [{"x": 1, "s": "7"}] * 450 + [{"x": None, "s": "8"}]
    path.write_text(text + "one,7\n")
    with pytest.raises(SlangError, match="line 456: `one`"):
        read_table(path)


def test_numbers_in_a_sheet_with_gaps(tmp_path):
    path = tmp_path / "t.xlsx"
    with xlsxwriter.Workbook(path) as book:
        sheet = book.add_worksheet()
        for at, row in enumerate([["x", "y"], [1.5, None], [], [None, -99]], 2):
            sheet.write_row(at, 0, row)
    assert read_table(path).rows() == [{"x": 1.5, "y": None}, {"x": None, "y": -99}]
    assert read_table(path, na=["-99"])["y"].missing.all()


def test_a_wide_frame_is_copied_with_its_types():
    kinds = {"f": [1.5, np.nan], "i": [1, 2], "code": [1, 2**60], "b": [True, False], "s": ["a", None]}
    frame = pd.DataFrame({f"{name}{copy}": cells for copy in range(5) for name, cells in kinds.items()})
    table = from_frame(frame)
    frame.iloc[0, 0] = 9
    assert [list(row.values()) for row in table.rows()] == [
        [1.5, 1, "1", True, "a"] * 5,
        [None, 2, str(2**60), False, None] * 5,
    ]


@pytest.mark.parametrize("odd", ["", "NA", "?", " 2", "007", "1e3", "nan", "12345678901234567"])
def test_an_odd_cell_in_a_wide_file_changes_only_its_own_column(read, odd):
    cells = np.random.default_rng(1).integers(-99, 99, (6, 250)) / 4
    rows = [[f"x{at}" for at in range(250)], *cells.astype(str).tolist()]
    rows[3][120] = odd
    text = "\n".join(map(",".join, rows))
    table = read(text)
    others = table.without("x120").columns.values()
    assert np.array_equal([each.values for each in others], np.delete(cells.T, 120, axis=0))
    alone = read("\n".join(f"{row[0]},{row[120]}" for row in rows))
    assert table["x120"].tolist() == alone["x120"].tolist()


def test_many_spellings_keep_their_rows(read):
    names = [f"{'name ' * (at % 3)}{at % 2500}x" for at in range(9000)]
    table = read("\n".join(["s,t", *(f"{one},{other}" for one, other in zip(names, names[::-1]))]))
    assert (table["s"].tolist(), table["t"].tolist()) == (names, names[::-1])


def test_the_kernel_gives_each_number_its_nearest_double(tmp_path, monkeypatch):
    rng, path = np.random.default_rng(1), tmp_path / "t.csv"
    values = rng.normal(size=3000) * 10.0 ** rng.integers(-35, 35, 3000)
    small = rng.normal(size=3000) * 10.0 ** rng.integers(-4, 4, 3000)
    columns = {spelling: [format(each, spelling) for each in values.tolist()] for spelling in (".3e", ".18E")}
    columns |= {
        spelling: [format(each, spelling) for each in small.tolist()] for spelling in ("", "+.4f", ".15f")
    }
    path.write_text("\n".join(["a,b,c,d,e", *map(",".join, zip(*columns.values()))]))
    monkeypatch.setattr(delimited, "_BULK_BYTES", 0)
    monkeypatch.delattr(numbers, "plain_numbers")
    for column, texts in zip(read_table(path).columns.values(), columns.values(), strict=True):
        assert column.values.tolist() == list(map(float, texts))


@pytest.mark.parametrize(
    "text", ["9007199254740993.0", "0.1" + "0" * 30 + "1", "1e-320", "-0.0", "1e23", "5."]
)
def test_a_hard_number_is_read_exactly(read, text):
    assert repr(read(f"x,y\n1.5,2\n{text},3\n")["x"].values.tolist()[1]) == repr(float(text))


@pytest.mark.parametrize("seed", range(20))
def test_blocks_may_end_anywhere(tmp_path, monkeypatch, seed):
    rng, path = random.Random(seed), tmp_path / "t.csv"
    texts = ["a", "é", '"b,c"', '"d\ne"', '"f""g"', "", *(f"w{at}" for at in range(seed * 9))]
    figures = ["1", " -2.5 ", '"3"', "", "NA", *["007", "$4", "1e400"][: seed % 4]]
    rows = [",".join([rng.choice(figures), rng.choice(texts), rng.choice(texts)]) for _ in range(300)]
    rows += ["", ",,", '1,5" nail,x'][: seed % 4]
    rng.shuffle(rows)
    path.write_bytes(rng.choice(["\n", "\r\n", "\r"]).join(["x,s,t", "1,a,b", *rows]).encode())
    careful = read_table(path)
    in_batches = [row for each in read_batches(path, careful) for row in each.rows()]
    monkeypatch.setattr(delimited, "_BULK_BYTES", 0)
    monkeypatch.setattr(_bulk, "_BLOCK_BYTES", rng.choice([30, 200, 5000]))
    assert read_table(path).rows() == careful.rows()
    assert [row for each in read_batches(path, careful) for row in each.rows()] == in_batches


def test_blank_lines_of_a_wide_file_take_no_room(read):
    row = ",".join(["1"] * 2000) + "\n"
    header = ",".join(f"c{at}" for at in range(2000)) + "\n"
    tracemalloc.start()
    try:
        assert len(read(header + row * 110 + "\n" * 50_000 + row)) == 111
        assert tracemalloc.get_traced_memory()[1] < 200e6
    finally:
        tracemalloc.stop()


def test_a_row_of_no_break_spaces_is_empty(read):
    assert read("x,y\n1,2\n\xa0,\xa0\n3,4\n")["y"].tolist() == [2, 4]


def test_a_header_alone_with_a_number_as_missing_mark(read):
    assert len(read("x,y\n", na=["-999"])) == 0


def test_batches_leave_the_spelling_of_other_columns_alone(read, tmp_path):
    like = read("x\n1\n")
    (tmp_path / "new.csv").write_text("x,note\n1,yes\n2,Yes\n3,yes\n")
    (batch,) = read_batches(tmp_path / "new.csv", like)
    assert batch["note"].tolist() == ["yes", "Yes", "yes"]
