import numpy as np
import pyarrow as pa
import pytest
from pyarrow import parquet
from support import notes_of, run_spec

from slang.data.formats import delimited
from slang.session.session import Session


@pytest.fixture
def folder(tmp_path):
    def make(files):
        for name, content in files.items():
            (path := tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            path.write_text(content) if isinstance(content, str) else parquet.write_table(
                pa.table(content), path
            )
        return tmp_path

    return make


def last_table(output):
    return output.sections[-1].shown.tables[0]


def cells(spec, folder, **options):
    table = last_table(run_spec(spec, folder=folder, **options))
    return {name: column.tolist() for name, column in table.columns.items()}


def refusal(spec, folder, **options):
    return run_spec(spec, folder=folder, status=2, **options).errors[0].message


def test_files_are_typed_together_in_the_order_of_their_numbers(folder):
    made = folder({"d/p10.csv": "zip,on\n01234,13/02/2024\n", "d/p2.csv": "on,zip\n01/02/2024,55555\n"})
    expected = {"zip": ["55555", "01234"], "on": ["2024-02-01", "2024-02-13"]}
    assert cells('read("d/*.csv")', made) == cells('read("d")', made) == expected


@pytest.mark.parametrize("seed", range(4))
def test_a_table_cut_into_files_reads_as_the_whole(folder, monkeypatch, seed):
    monkeypatch.setattr(delimited, "BULK_BYTES", 400)
    rng = np.random.default_rng(seed)
    rows = [
        f"{rng.normal()},{rng.choice(['a', 'b', 'NA'])},{rng.choice(['', '3', '-9'])}\n" for _ in range(60)
    ]
    parts = np.split(rows, np.sort(rng.integers(0, 60, 4)))
    files = {f"d/{at}.csv": "x,g,n\n" + "".join(part) for at, part in enumerate(parts)}
    made = folder(files | {"all.csv": "x,g,n\n" + "".join(rows)})
    assert cells('read("d", na=c(NA, -9))', made) == cells('read("all.csv", na=c(NA, -9))', made)


def test_partitions_become_columns(folder):
    made = folder(
        {
            "d/year=2023/city=S%C3%A3o Paulo/0.parquet": {"x": [1], "code": ["1"]},
            "d/year=2024/city=__HIVE_DEFAULT_PARTITION__/0.parquet": {"x": [2.5], "code": ["NA"]},
            "d/_temporary/0.parquet": {"x": [9]},
            "d/_SUCCESS": "",
        }
    )
    expected = {"x": [1, 2.5], "code": ["1", "NA"], "year": [2023, 2024], "city": ["São Paulo", None]}
    for name in ("d", "d/**/*.parquet", "d/year=*", "d/**"):
        assert cells(f'read("{name}")', made) == expected


def test_each_file_keeps_its_decimal_mark_and_may_lack_a_column(folder):
    made = folder({"a.csv": "x;y\n1,5;2\n", "b.csv": "x,y,z\n2.5,3,u\n", "c.csv": ""})
    assert cells('read("*.csv")', made) == {"x": [1.5, 2.5], "y": [2, 3], "z": [None, "u"]}
    assert "lack these columns" in notes_of(run_spec('read("*.csv")', folder=made))


@pytest.mark.parametrize(
    ("files", "said"),
    [
        ({"d/a.csv": "x\n1\n2\n3\n4\n", "d/b.csv": "x\n5\nsix\n"}, "line 3 of `d/b.csv`: `six`"),
        ({"d/a.csv": "x,y\n1,2\n", "d/b.csv": "u,v\n1,2\n"}, "`d/b.csv` has `u`"),
        ({"d/a.parquet": {"x": [1]}, "d/b.parquet": {"x": ["u"]}}, "a factor in `d/b.parquet`"),
        ({"d/a.parquet": {"x": [1]}, "d/b.parquet": "broken"}, "Cannot read `d/b.parquet`"),
        ({"d/a.parquet": {"x": [1]}, "d/b.csv": "x\n1\n"}, "several formats"),
        ({"d/a.parquet": {"x": [1]}, "d/_delta_log/0.json": "{}"}, "Delta table"),
        ({"d/notes.md": "x"}, "no CSV or Parquet file"),
    ],
)
def test_a_fault_names_its_file(folder, files, said):
    assert said in refusal('read("d")', folder(files))


def test_a_pattern_stays_in_the_permitted_folder(folder):
    made = folder({"in/a.csv": "x\n1\n", "b.csv": "x\n2\n"})
    (made / "in/link.csv").symlink_to(made / "b.csv")
    for name in ("*.csv", "../*.csv", "."):
        assert "outside the folder" in refusal(f'read("{name}")', made / "in", files=made / "in")
    assert "may not use files" in refusal('read("*.csv")', made, files=False)


def test_new_and_changed_files_are_seen_through_the_cache(folder):
    made = folder({"d/a.csv": "y\n1\n3\n"})
    session = Session(made, cache=made / "cache")
    means = []
    for files in ({}, {"d/b.csv": "y\n8\n"}, {"d/b.csv": "y\n5\n"}):
        folder(files)
        means += last_table(session.run('data("d/*.csv")\ny ~ 1 | lm | coef'))["estimate"].tolist()
    assert means == pytest.approx([2, 4, 3])


def test_a_pattern_sees_what_the_spec_wrote_and_protects_what_it_read(folder):
    made = folder({"d/a.csv": "x\n1\n"})
    assert cells('data.frame(x=2) |> write("d/b.csv")\nread("d/*.csv")', made) == {"x": [1, 2]}
    assert "may not replace" in refusal('read("d") |> write("d/a.csv")', made)
