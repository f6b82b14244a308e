"""A long column, which is read by its shapes, gives what each of its cells gives alone."""

from datetime import datetime, timedelta

import numpy as np
import pytest

from slang.data import dates, numbers

DATES = [
    "0#/1#/20## 1#:##",
    "#/#/## #:3#:##.## PM",
    "2# Feb ####",
    "2#0#-1#",
    "2020年#月##日",
    "2020-01-0#\n#",
]
ZONED = ["2020-01-3#T10:00+##:##", "2020-01-01 2#:00:0#.### -0#", "1 May 2020 #:00 am GMT+0#30"]
NUMBERS = [
    "$#,###.##",
    "(#.###,#)",
    "#\xa0###,#",
    "−##%",
    "#e-#",
    "#.################",
    "１#,#",
    "<#,# m²",
    "-0.#",
]


def filled(patterns, seed=0):
    """Return texts with a random digit for each `#`, in no order."""
    rng = np.random.default_rng(seed)
    texts = [
        "".join(str(rng.integers(10)) if each == "#" else each for each in pattern)
        for pattern in patterns * 150
    ]
    return rng.permutation([*texts, "", "?", "inf"]).tolist()


@pytest.mark.parametrize(
    ("read", "patterns"),
    [
        (lambda texts: dates.values(texts, True), DATES + ZONED),
        (lambda texts: dates.values(texts, False), DATES),
        (dates.offsets, DATES + ZONED),
        (lambda texts: numbers.values(texts, "."), NUMBERS),
        (lambda texts: numbers.values(texts, ","), NUMBERS),
        (numbers.numbers_within, NUMBERS),
    ],
)
def test_cells_read_together_as_they_do_alone(read, patterns):
    texts = filled(patterns)
    together = read(texts)
    np.testing.assert_array_equal(together, [read([text])[0] for text in texts])
    assert 100 < np.isnan(together).sum() < len(texts) - 100


def test_days_follow_the_calendar():
    seconds = np.random.default_rng(0).integers(0, 9998 * 365 * 86_400, 3000).tolist()
    times = [datetime(1, 1, 1) + timedelta(seconds=each) for each in seconds]
    found = dates.values([f"{time:%d/%m}/{time.year:04} {time:%I:%M:%S %p}" for time in times], True)
    assert found.tolist() == [(time - datetime(1970, 1, 1)).total_seconds() / 86_400 for time in times]


@pytest.mark.parametrize(
    "text",
    ["29/02/1900", "31/04/2020", "00/01/2020", "01/13/2020", "01/01/0000", "1599-01", "2020-00", "1 Foo 2020"]
    + [f"01/01/2020 {time}" for time in ("24:00", "10:60", "10:00:60", "10:00+20:00", "10:00+01:60")],
)
def test_there_is_no_such_time(text):
    assert np.isnan(dates.date(text, True))
    assert np.isnan(dates.values([text] * 100, True)).all()


def test_one_impossible_zone_among_many_is_no_iso_date():
    texts = [f"2020-01-01T10:{minute:02}+01:00" for minute in range(60)]
    assert dates.iso_dates(texts)[0] == pytest.approx(18262 + 10 / 24)
    assert dates.iso_dates([*texts, "2020-01-01T10:00+25:00"]) is None


def test_a_leading_zero_shows_the_decimal_mark():
    doubtful = [f"1,{at:03}" for at in range(100)]
    assert numbers.decimal_mark(doubtful) is None
    assert numbers.decimal_mark([*doubtful, "0,100"]) == ","
