"""Files saved by R, which `files/make.R` makes."""

import gzip
import lzma
import struct
from pathlib import Path

import numpy as np
import pytest

from slang.core.errors import SlangError
from slang.data.formats._r_objects import saved_object
from slang.data.read import read_table

FILES = Path(__file__).with_name("files")


def cells(name, **options):
    return {name: column.tolist() for name, column in read_table(FILES / name, **options).columns.items()}


def test_compact_vectors():
    assert cells("compact.rds") == {
        "down": [4, 3, 2, 1],
        "sorted": [1, 2.5, 4, 9],
        "doubles": ["1e+05", None, "0.3", "123456"],
        "integers": ["7", None, "-1", "100000"],
        "latin": ["é", "a?", "b\\", None],
    }


def test_havens_labels_and_missing_codes():
    assert cells("labelled.rds") == {
        "income": [100, None, 400],
        "answer": ["no", None, "yes"],
        "tagged": ["one", None, "one"],
        "text": ["Male", None, "Female"],
        "month": ["2024-01-01", None, "1959-12-01"],
    }
    assert read_table(FILES / "labelled.rds")["answer"].levels == ("yes", "no")
    assert cells("labelled.rds", types={"answer": "number"})["answer"] == [2, None, 1]


def test_long_integers_and_tables_within_a_table():
    assert cells("nested.rds") == {
        "id": ["9007199254740993", None],
        "n": [-5, None],
        "z": [-1, 1],
        "m.a": [1, 2],
        "m.b": [3, 4],
        "inner.x": [True, None],
    }


def test_a_list_column_is_named():
    with pytest.raises(SlangError, match="Column `x`"):
        cells("list.rds")


@pytest.mark.parametrize("name", ["workspace.RData", "workspace-text.RData"])
def test_a_table_after_models_and_functions(name):
    assert cells(name) == {"x": [1, 2, 3, 4], "y": [0, 1, None, 0], "s": ["a b", None, "é?", "\\"]}


def test_a_workspace_of_many_objects():
    def named_null(name):
        return struct.pack(">4i", 0x402, 1, 9, len(name)) + name + struct.pack(">i", 254)

    body = b"".join(named_null(b"v%d" % index) for index in range(3000))
    saved = saved_object(b"RDX2\nX\n" + struct.pack(">3i", 2, 0, 0) + body + struct.pack(">i", 254))
    assert len(saved.tags) == 3000


def test_a_file_that_is_cut_short_is_refused(tmp_path):
    whole = lzma.decompress((FILES / "workspace.RData").read_bytes())
    for end in [len(whole) - 1, *np.random.default_rng(1).integers(20, len(whole), 8)]:
        (tmp_path / "t.RData").write_bytes(gzip.compress(whole[:end], 1))
        with pytest.raises(SlangError, match="ends too soon"):
            read_table(tmp_path / "t.RData")
