import pytest

from slang.core.notes import collecting
from slang.data.formats import delimited
from slang.data.read import read_table


@pytest.fixture(params=["python", "bulk"])
def read(request, tmp_path, monkeypatch):
    """Reads some text as a small file is read, and as a large one is."""
    if request.param == "bulk":
        monkeypatch.setattr(delimited, "BULK_BYTES", 0)

    def read(content, name="t.csv", **options):
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        with collecting() as notes:
            table = read_table(tmp_path / name, **options)
        read.notes = [str(each) for each in notes]
        return table

    return read
