"""The command keeps the bytecode of dataclasses' methods in a file."""

from dataclasses import make_dataclass

from slang.cli.bytecode import keeping_dataclass_bytecode


def use(path):
    with keeping_dataclass_bytecode(path):
        point = make_dataclass("Point", ["across", "down"])
    assert vars(point(1, down=2)) == {"across": 1, "down": 2}


def test_the_file_is_written_once(tmp_path):
    use(path := tmp_path / "new" / "kept")
    first = path.stat().st_ino
    use(path)
    assert path.stat().st_ino == first


def test_a_damaged_file_is_never_run_and_is_written_again(tmp_path):
    use(path := tmp_path / "kept")
    whole = path.read_bytes()
    for damaged in (b"", whole[:-9], whole.replace(b"\x06across", b"\x06acrosz"), whole[:-40] + bytes(40)):
        assert damaged != whole
        path.write_bytes(damaged)
        use(path)
        assert path.read_bytes() != damaged
