"""A zoned time shows its wall clock, and is ordered and subtracted as an instant."""

import numpy as np
import pandas as pd
import pytest
from support import tables_of

from slang.data.frames import from_frame, to_pandas
from slang.data.read import read_table
from slang.data.table import Column, Table
from slang.data.write import write_table
from slang.models.keys import Keys
from slang.session.session import Session

# The clocks went back between the second and third.
OSLO = ["2024-01-01 00:00:00+01:00", "2024-10-27 02:30:00+02:00", "2024-10-27 02:15:00+01:00", None]
# The first two are one instant.
MIXED = ["2024-01-01 00:00:00+05:30", "2023-12-31 13:30:00-05:00", "2023-12-31 20:00:00+00:00", None]


def times(texts):
    return from_frame(pd.DataFrame({"t": texts, "n": range(len(texts))}))


def made(table, verbs):
    return tables_of(Session().run(f"d |> {verbs}", values={"d": table}), verbs.split("(")[0])[0]


def test_every_source_keeps_the_wall_clock(tmp_path):
    named = pd.DataFrame({"t": pd.to_datetime(OSLO, utc=True).tz_convert("Europe/Oslo")})
    named.to_parquet(tmp_path / "t.parquet")
    rows = "".join(f"'{text}'\n" if text else "?\n" for text in OSLO)
    (tmp_path / "t.arff").write_text(f'@attribute t date "yyyy-MM-dd HH:mm:ssXXX"\n@data\n{rows}')
    for table in (times(OSLO), from_frame(named), *map(read_table, tmp_path.iterdir())):
        assert table["t"].tolist() == OSLO
    assert str(to_pandas(from_frame(named))["t"].dt.tz) == "Europe/Oslo"
    assert from_frame(to_pandas(times(MIXED)))["t"].tolist() == MIXED
    assert times(["1 Jan 2024 12:00 AM GMT+0530", "2023-12-31T20:00Z"])["t"].tolist() == MIXED[::2]


@pytest.mark.parametrize("suffix", ["csv", "jsonl", "parquet"])
@pytest.mark.parametrize("texts", [OSLO, MIXED, MIXED[:1]])
def test_zoned_times_read_back(tmp_path, suffix, texts):
    write_table(times(texts), tmp_path / f"t.{suffix}")
    column = read_table(tmp_path / f"t.{suffix}")["t"]
    assert (column.kind, column.tolist()) == ("date", texts)


def test_a_sheet_gets_the_wall_clock(tmp_path):
    write_table(times(MIXED[:2]), tmp_path / "t.xlsx")
    assert read_table(tmp_path / "t.xlsx")["t"].tolist() == [text[:19] for text in MIXED[:2]]


@pytest.mark.parametrize(
    ("expression", "expected"),
    [
        ("year(t)", [2024, 2023, 2023]),
        ("day(t)", [1, 31, 31]),
        ("hour(t)", [0, 13, 20]),
        ("weekday(t)", [1, 7, 7]),
        ("as.Date(t)", ["2024-01-01", "2023-12-31", "2023-12-31"]),
        ("day(t + 1)", [2, 1, 1]),
        ("hour(ifelse(n < 9, t, NA))", [0, 13, 20]),
        ('t >= "2024-01-01"', [True, False, False]),
        ('t == "2023-12-31 18:30Z"', [True, True, False]),
        ("round(24 * (t - min(t)), 3)", [0, 0, 1.5]),
        ("max(t)", [MIXED[2]] * 3),
    ],
)
def test_expressions(expression, expected):
    assert made(times(MIXED[:3]), f"mutate(x = {expression})")["x"].tolist() == expected


def test_order_follows_the_instant():
    assert made(times(OSLO[::-1]), "arrange(t)")["t"].tolist() == OSLO


def test_a_named_zone_gives_the_offsets_that_pandas_does():
    seconds = np.random.default_rng(1).integers(0, 2 * 10**9, 2000)
    for name in ("America/New_York", "Australia/Lord_Howe", "-03:30"):
        shown = pd.to_datetime(seconds, unit="s", utc=True).tz_convert(name).tz_localize(None)
        assert (Column(seconds / 86_400, "date").in_zone(name).as_datetimes() == shown.to_numpy()).all()


def test_a_zone_is_part_of_a_key_and_follows_its_rows():
    assert Keys().of(times(MIXED[:1])["t"]) != Keys().of(times(MIXED[1:2])["t"])
    stacked = Table.concat([times(MIXED), times(OSLO)])
    assert stacked.take(np.array([5, 1, 0]))["t"].tolist() == [OSLO[1], MIXED[1], MIXED[0]]
