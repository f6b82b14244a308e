"""Tables are written a column at a time, and read back as they were."""

import json

import numpy as np
from python_calamine import CalamineWorkbook

from slang.data.lines import number_texts
from slang.data.read import read_table
from slang.data.table import Column, Table
from slang.data.write import write_batches, write_table


def sheet_rows(path):
    return CalamineWorkbook.from_path(path).get_sheet_by_name("Sheet1", load_merged_cells=False).to_python()


def test_many_numbers_are_spelled_as_a_few_are():
    rng = np.random.default_rng(0)
    values = rng.normal(size=12_000) * 10.0 ** rng.integers(-8, 18, 12_000)
    values = np.concatenate([values, values[:2000].round(), [0, -0.0, 1e-4, 1e9, 2**53, np.inf, -np.inf]])
    assert number_texts(values) == list(map(str, Column(values).tolist()))


def test_records_of_several_batches_make_one_array(tmp_path):
    table = Table.of({'a"': [1.5, np.inf, None], "b": ['é"\n', None, "inf"], "c": [True, None, False]})
    write_batches([table.take(slice(0)), table, table], tmp_path / "t.json")
    rows = table.with_columns({'a"': [1.5, None, None]}).rows()
    assert json.loads((tmp_path / "t.json").read_text(encoding="utf-8")) == rows * 2


def test_a_sheet_keeps_every_character_and_digit(tmp_path):
    texts = ["=1+1", " a ", "<&>", "a\r\nb", "\x01", "_x0041_x0042_", "_x0041\x01", "é😀"]
    numbers = [0.1 + 0.2, 1e-300, -5, 1e22, 1 / 3, 0, np.inf, -np.inf]
    write_table(Table.of({"<t>": texts, "x": numbers}), tmp_path / "t.xlsx")
    rows = map(list, zip(texts, [*numbers[:-2], "inf", "-inf"]))
    assert sheet_rows(tmp_path / "t.xlsx") == [["<t>", "x"], *rows]


def test_a_sheet_of_several_pieces_keeps_each_cell_in_its_place(tmp_path, monkeypatch):
    monkeypatch.setattr("slang.data.lines._CELLS_AT_ONCE", 2000)
    cells = np.arange(7 * 710.0).reshape(710, 7) ** 2
    cells[::3, 2] = np.nan
    table = Table.of({f"x{at}": own for at, own in enumerate(cells)})
    write_table(table, tmp_path / "t.xlsx")
    assert read_table(tmp_path / "t.xlsx").rows() == table.rows()
