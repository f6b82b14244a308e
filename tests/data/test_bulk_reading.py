"""The quick ways through large sources give what the careful ones do."""

import gzip
import random
import tracemalloc

import numpy as np
import pandas as pd
import pytest
import xlsxwriter

from slang.compiler.files import Files
from slang.core.errors import SlangError
from slang.data import numbers, textfile
from slang.data.cells import Reading, Uses
from slang.data.formats import _blocks, arff, delimited, records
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
    monkeypatch.setattr(delimited, "BULK_BYTES", 0)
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
    monkeypatch.setattr(delimited, "BULK_BYTES", 0)
    monkeypatch.setattr(_blocks, "BLOCK_BYTES", rng.choice([30, 200, 5000]))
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


def at_both_sizes(monkeypatch, module, path, **options):
    """Return what a source gives as a small one and as a large one: its columns, or an error."""
    found = []
    monkeypatch.setattr("slang.data.read.LARGE_BYTES", 0)
    for size, uses in ((np.inf, None), (0, options.pop("uses", None))):
        monkeypatch.setattr(module, "BULK_BYTES", size)
        try:
            table = read_table(path, uses=uses, **options)
            found.append(
                {name: (each.kind, each.levels, each.tolist()) for name, each in table.columns.items()}
            )
        except SlangError as error:
            found.append(str(error).partition("\n")[0])
    return found


def test_mixed_decimal_marks_give_one_table_at_any_size(tmp_path, monkeypatch):
    rng, path = random.Random(1), tmp_path / "t.csv"
    late = ["7", "1.5", "1,5", "1.234", "1,234", "1.0", "1,0", "1.234,5", "1,234.5", "1.5e3", "?"]
    for _ in range(60):
        sep, first = rng.choice(",;\t"), [rng.choice(["7", "7", "7", "1.234"]) for _ in range(3)]
        last = [f'"{cell}"' if sep in cell else cell for cell in rng.choices(late, k=3)]
        path.write_text("\n".join(map(sep.join, ["abc", *[first] * 100, *[last] * 20])))
        uses = rng.choice([None, Uses(frozenset("b"), False)])
        small, large = at_both_sizes(monkeypatch, delimited, path, uses=uses)
        assert small == large or (uses and isinstance(small, str)), (sep, first, last)


def test_late_rows_settle_the_decimal_mark_of_all_columns(read):
    start = "sales;rate\n" + "1.234;2\n" * 150
    assert read(start + "2.500;2,5\n").rows()[-1] == {"sales": 2500, "rate": 2.5}
    assert read(start + "2.5;2,5\n").rows()[-1] == {"sales": 2.5, "rate": "2,5"}


@pytest.mark.parametrize("rows", [5, 150])
def test_a_comma_among_words_does_not_make_thousands_of_another_column(read, rows):
    table = read("price,comment\n" + "1.234,late\n" * rows + '1.459,"2,3"\n')
    assert table.rows()[-1] == {"price": 1.459, "comment": "2,3"}
    gaps = read("sales;rate\n" + "1.234;n/a\n" * rows + "1.459;2,3\n")
    assert gaps.rows()[-1] == {"sales": 1459, "rate": 2.3}


def test_a_file_of_a_set_takes_the_decimal_mark_of_the_others_at_any_size(tmp_path, monkeypatch):
    (tmp_path / "a.csv").write_text("x;y\n1.234;1\n")
    (tmp_path / "b.csv").write_text("x;y\n2,5;1\n")
    small, large = at_both_sizes(monkeypatch, delimited, Files(tmp_path).source("*.csv"))
    assert small == large and small["x"][2] == [1234, 2.5]


def test_arff_gives_one_table_at_any_size(tmp_path, monkeypatch):
    rng, path = random.Random(1), tmp_path / "t.arff"
    head = "@attribute x real\n@attribute k {a, 'b c', '?'}\n@attribute s string\n@data\n"
    usual = [["1.5", " -2 ", "?", "1e3"], ["a", " 'b c'", "?", "'?'"], ["7", "it's", "'é \\' %'", "?"]]
    odd = ["", "007", "NaN", "'1'", '"?"', "'a,b'", "'a", "a b", "a % note", "{", "1,{2}", "z", "\t"]
    for _ in range(150):
        rows = [[rng.choice(cells) for cells in usual] for _ in range(6)]
        rng.choice(rows)[rng.randrange(3)] = rng.choice(odd)
        rows.insert(rng.randrange(7), [rng.choice(["", "% a, b, c", " ", "{0 1, 1 a}", "1,a,b"])])
        path.write_text(head + "\n".join(map(",".join, rows)))
        small, large = at_both_sizes(monkeypatch, arff, path)
        assert small == large, rows
    path.write_text(head + "% note\n?, 'b c', 7\n")
    monkeypatch.delattr(arff, "_by_python")
    assert read_table(path).rows() == [{"x": None, "k": "b c", "s": "7"}]


@pytest.mark.parametrize("name", ["t.csv", "t.csv.gz"])
@pytest.mark.parametrize("encoding", ["utf-8", "cp1252"])
@pytest.mark.parametrize("end", ["\n", "\r\n", "\r"])
def test_text_may_stop_being_ascii_anywhere(tmp_path, name, encoding, end):
    lines = [f"{at},plain" for at in range(50)] + ["50,crème brûlée", "51,last"]
    content = end.join(lines).encode(encoding)
    (tmp_path / name).write_bytes(gzip.compress(content) if name.endswith("gz") else content)
    blocks = textfile.TextFile(tmp_path / name, Reading(name)).blocks(9, 30)
    assert b"".join(blocks).decode() == "\n".join(lines[9:])


def test_room_grows_for_more_rows_than_the_first_suggest(read, monkeypatch):
    monkeypatch.setattr(_blocks, "BLOCK_BYTES", 200)
    rows = [{"x": at, "s": "long" * 40 if at < 5 else "s"} for at in range(900)]
    lines = ["x,s\n", *(f"{row['x']},{row['s']}\n" for row in rows)]
    assert read("".join(lines)).rows() == rows
    parts = (gzip.compress("".join(part).encode()) for part in (lines[:-1], lines[-1:]))
    assert read(b"".join(parts), "t.csv.gz").rows() == rows


def test_damage_inside_a_zipped_file_is_explained(read):
    zipped = gzip.compress(b"x,y\n" + b"".join(b"%d,1\n" % at for at in range(999)))
    wrong_checksum = zipped[:-8] + b"0000" + zipped[-4:]
    for content in (zipped[:20] + b"\xff" * 50 + zipped[70:], wrong_checksum, gzip.decompress(zipped)):
        with pytest.raises(SlangError, match="it is damaged, or is not zipped"):
            read(content, "t.csv.gz")


def test_a_long_zipped_file_may_stop_being_ascii(tmp_path):
    noise = np.random.default_rng(1).bytes(600_000).hex("\n", 40).encode()
    content = noise + "\nZürich\n".encode() + noise
    (tmp_path / "t.gz").write_bytes(gzip.compress(content, 1))
    assert b"".join(textfile.TextFile(tmp_path / "t.gz", Reading("t.gz")).blocks()) == content
