"""Tables are written a column at a time, and read back as they were."""

import json

import numpy as np

from slang.data.lines import number_texts
from slang.data.table import Column, Table
from slang.data.write import write_batches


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
