"""These kernels split a block of delimited text into cells, parse its numbers and list its spellings.

The last one expands the rows of an SPSS file.

A block is UTF-8 that ends in a line feed. Positions are unsigned, which spares a test for negative indexes.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from slang.core.kernel import as_int, kernel, trailing_zeros
from slang.data.table import Array

# What `split` does with a column's cells.
SKIPPED, NUMBERS, TEXT = 0, 1, 2

_ONE = np.uint64(1)
_LINE_FEED, _TAB, _SPACE, _QUOTE, _PLUS, _MINUS, _ZERO, _SMALL_E, _CAPITAL_E = b'\n\t "+-0eE'
_MOST_DIGITS, _EXACT_POWER, _LARGEST_POWER = 19, 22, 60
_HALF, _HASHED, _SCRAMBLE = np.uint64(32), np.uint64(2**63), np.uint64(0x9E3779B97F4A7C15)
_EACH_BYTE = np.uint64(0x0101010101010101)
_EXACT_WHOLE = np.uint64(2**53)
# `look_up` reads this many slots ahead, once there are more texts than a processor's cache holds.
_AHEAD, _CACHED_TEXTS = 64, 20_000
# Looking the sign up spares a branch, which would be guessed wrongly for half of some columns.
_SIGNS = np.array([1.0, -1.0])


def _power_of_ten(exponent: int) -> tuple[float, float]:
    """Return the double nearest to a power of ten, and what it leaves over."""
    top, bottom = 10 ** max(exponent, 0), 10 ** max(-exponent, 0)
    near_top, near_bottom = (top / bottom).as_integer_ratio()
    return top / bottom, (top * near_bottom - near_top * bottom) / (bottom * near_bottom)


_POWERS = np.array([_power_of_ten(exponent) for exponent in range(-_LARGEST_POWER, _LARGEST_POWER + 1)])


class Columns(NamedTuple):
    """These are the columns that are being read. Each has a role, and a row in `numbers` or in `codes`.

    `has_mark` marks columns with a decimal mark, and `empty` rows that are blank outside text columns.
    `has_blank` has one value, which says that some cell among numbers is blank.
    """

    roles: Array
    places: Array
    numbers: Array
    codes: Array
    has_mark: Array
    has_blank: Array
    empty: Array


class Spelled(NamedTuple):
    """These are cells that are kept as text. `places` has each one's column, row, start and end."""

    places: Array
    keys: Array


class Spellings(NamedTuple):
    """This is a hash table of the distinct texts of each column.

    A slot has a key, and a mark whose upper half is a column, from 1, and whose lower half is a code there.
    `letters` has the texts, each ended by a zero, and `starts` the place of each slot's. `owners` has the
    column of each text, and `counts` how many texts each column has.
    """

    slots: Array
    starts: Array
    letters: Array
    owners: Array
    counts: Array


@kernel(allocates=False, from_python=False)
def _halves(value: float) -> tuple[float, float]:
    """Split a double into two whose products are exact (Dekker, 1971)."""
    spread = value * 134217729.0
    high = spread - (spread - value)
    return high, value - high


@kernel(allocates=False, from_python=False)
def _scaled(whole: np.uint64, exponent: int) -> float:
    """Return the double nearest to `whole` times a power of ten, or NaN if that is too close to call."""
    if abs(exponent) > _LARGEST_POWER:
        return np.nan
    high = float(whole)
    low = float(as_int(whole - np.uint64(high)))
    power, rest = _POWERS[exponent + _LARGEST_POWER, 0], _POWERS[exponent + _LARGEST_POWER, 1]
    (a, b), (c, d) = _halves(high), _halves(power)
    product = high * power
    tail = (a * c - product + a * d + b * c + b * d) + (high * rest + low * power)
    doubt = product * 2.0**-90
    value = product + (tail + doubt)
    return value if value == product + (tail - doubt) else np.nan


@kernel(allocates=False, from_python=False, forceinline=True)
def _digits(block: Array, at: np.uint64, whole: np.uint64) -> tuple[np.uint64, np.uint64]:
    while _ZERO <= block[at] <= _ZERO + 9:
        whole = whole * np.uint64(10) + np.uint64(block[at] - _ZERO)
        at += _ONE
    return at, whole


@kernel(allocates=False, from_python=False, forceinline=True)
def _number(block: Array, start: np.uint64, dec: int) -> tuple[float, np.uint64, bool]:
    """Return the plain number at `start`, its end, and whether it has a decimal mark.

    It is NaN if there is none, or if it may be a code: reading would lose a leading zero or a digit.
    """
    negative = block[start] == _MINUS
    first = start + np.uint64(negative | (block[start] == _PLUS))
    at, whole = _digits(block, first, np.uint64(0))
    count, exponent, has_mark = as_int(at - first), 0, block[at] == dec
    if has_mark:
        mark = at + _ONE
        at, whole = _digits(block, mark, whole)
        exponent = -as_int(at - mark)
        count -= exponent
    elif (count > 1 and block[first] == _ZERO) or whole >= _EXACT_WHOLE:
        count = 0
    while count > _MOST_DIGITS and (block[first] == _ZERO or block[first] == dec):
        count -= block[first] == _ZERO
        first += _ONE
    if block[at] == _SMALL_E or block[at] == _CAPITAL_E:
        sign = block[at + _ONE]
        begin = at + _ONE + np.uint64((sign == _MINUS) | (sign == _PLUS))
        at, size = _digits(block, begin, np.uint64(0))
        exponent += -as_int(size) if sign == _MINUS else as_int(size)
        count = count if 0 < as_int(at - begin) < 5 else 0
    if not 0 < count <= _MOST_DIGITS:
        return np.nan, at, has_mark
    if whole < _EXACT_WHOLE and -_EXACT_POWER <= exponent <= 0:
        value = float(as_int(whole)) / _POWERS[np.uint64(_LARGEST_POWER - exponent), 0]
    elif whole < _EXACT_WHOLE and 0 < exponent <= _EXACT_POWER:
        value = float(as_int(whole)) * _POWERS[_LARGEST_POWER + exponent, 0]
    else:
        value = _scaled(whole, exponent)
    return value * _SIGNS[np.uint64(negative)], at, has_mark


@kernel(allocates=False, from_python=False, forceinline=True)
def _past_blanks(block: Array, at: np.uint64, end: np.uint64) -> np.uint64:
    while at < end and (block[at] == _SPACE or block[at] == _TAB):
        at += _ONE
    return at


@kernel(allocates=False, from_python=False, forceinline=True)
def _cell_end(block: Array, at: np.uint64, sep: int) -> np.uint64:
    """Find the next separator or line feed, eight bytes at a time, which spares a guess at each byte."""
    while at + np.uint64(8) <= np.uint64(len(block)):
        word = np.uint64(0)
        for place in range(8):
            word |= np.uint64(block[at + np.uint64(place)]) << np.uint64(8 * place)
        one, other = word ^ _EACH_BYTE * np.uint64(sep), word ^ _EACH_BYTE * np.uint64(_LINE_FEED)
        # Taking 1 from each byte first borrows in the lowest byte that is 0.
        found = (one - _EACH_BYTE & ~one | other - _EACH_BYTE & ~other) & _EACH_BYTE << np.uint64(7)
        if found:
            return at + (trailing_zeros(found) >> np.uint64(3))
        at += np.uint64(8)
    while block[at] != sep and block[at] != _LINE_FEED:
        at += _ONE
    return at


@kernel(allocates=False, from_python=False)
def _quoted(block: Array, quote: np.uint64) -> tuple[np.uint64, np.uint64]:
    """Return where a quoted cell's text starts and ends. Doubled quotes in it keep the opening one."""
    start = end = quote + _ONE
    while end < np.uint64(len(block)):
        if block[end] == _QUOTE:
            if block[end + _ONE] != _QUOTE:
                break
            start, end = quote, end + _ONE
        end += _ONE
    return start, end


@kernel(allocates=False, from_python=False, forceinline=True)
def _key(block: Array, start: np.uint64, end: np.uint64) -> np.uint64:
    """Return a short text's own bytes, or a longer one's hash with the `_HASHED` bit."""
    key, is_long = np.uint64(0), end - start > np.uint64(7)
    factor = _SCRAMBLE if is_long else np.uint64(256)
    for at in range(start, end):
        key = key * factor + block[at]
    return key | _HASHED if is_long else key


@kernel(allocates=False)
def split(
    block: Array, sep: int, dec: int, longest: int, columns: Columns, first_row: int, spelled: Spelled
) -> tuple[int, int]:
    """Read a block into the rows from `first_row` on. Return how many rows and `spelled` cells it has.

    Text, and any cell among numbers that is neither blank nor a plain number, is listed in `spelled`.
    The rows are -1 if one has another length, or a quote that is out of place.
    """
    roles, places, numbers, _, has_mark, has_blank, empty = columns
    at, row, listed = np.uint64(0), np.uint64(first_row), np.uint64(0)
    width, size = np.uint64(len(roles)), np.uint64(len(block))
    while at < size:
        if block[at] == _LINE_FEED:
            at += _ONE
            continue
        is_empty = True
        for column in range(width):
            while block[at] == _SPACE:
                at += _ONE
            role, is_quoted = roles[column], block[at] == _QUOTE
            start, end, value, parsed, marked = at, at, np.nan, at, False
            if is_quoted:
                start, end = _quoted(block, at)
                if end >= size:
                    return -1, 0
            if role == NUMBERS:
                mark = dec if is_quoted or dec != sep else -1
                value, parsed, marked = _number(block, _past_blanks(block, start, end), mark)
            if not is_quoted:
                end = parsed
                if block[end] != sep:
                    end = _cell_end(block, end, sep)
            at = end + np.uint64(is_quoted)
            if block[at] != (sep if column + _ONE < width else _LINE_FEED) or as_int(end - start) > longest:
                return -1, 0
            at += _ONE
            is_spelled = role == TEXT
            if role == NUMBERS:
                if value != value or _past_blanks(block, parsed, end) != end:
                    value, is_spelled = np.nan, _past_blanks(block, start, end) != end
                    if not (is_spelled or has_blank[0]):
                        has_blank[0] = True
                elif marked and not has_mark[column]:
                    has_mark[column] = True
                numbers[np.uint64(places[column]), row] = value
            if is_empty and role != TEXT:
                is_empty = _past_blanks(block, start, end) == end
            if is_spelled:
                spelled.places[listed, 0], spelled.places[listed, 1] = column, row
                spelled.places[listed, 2], spelled.places[listed, 3] = start, end
                spelled.keys[listed] = _key(block, start, end)
                listed += _ONE
        empty[row] = is_empty
        row += _ONE
    return as_int(row) - first_row, as_int(listed)


@kernel(allocates=False, from_python=False, forceinline=True)
def _first_slot(key: np.uint64, owner: np.uint64, mask: np.uint64) -> np.uint64:
    mixed = (key + owner * _SCRAMBLE) * _SCRAMBLE
    return (((mixed ^ (mixed >> _HALF)) * _SCRAMBLE) >> _HALF) & mask


@kernel(allocates=False, from_python=False)
def _is_same(block: Array, at: np.uint64, end: np.uint64, letters: Array, own: np.uint64) -> bool:
    while at < end and letters[own] == block[at]:
        at, own = at + _ONE, own + _ONE
    return at == end and letters[own] == 0


@kernel(allocates=False)
def look_up(
    block: Array, spelled: Spelled, columns: Columns, table: Spellings, count: int, filled: int
) -> tuple[int, int, int]:
    """Enter cells in a table of `count` texts and `filled` letters, and write the codes of text columns.

    It stops when `owners` is full. Return how many cells were entered, and the new `count` and `filled`.
    """
    slots, starts, letters, owners, counts = table
    mask = np.uint64(len(slots) - 1)
    for cell in range(len(spelled.keys)):
        if cell % _AHEAD == 0 and count > _CACHED_TEXTS:
            # Reading the next slots in a row lets their waits for memory overlap.
            seen = np.uint64(0)
            for ahead in range(cell, min(cell + _AHEAD, len(spelled.keys))):
                slot = _first_slot(spelled.keys[ahead], np.uint64(spelled.places[ahead, 0]) + _ONE, mask)
                seen += slots[slot, 1] + starts[slot]
            letters[filled] = np.uint8(seen)  # This byte is free. Without a use, the reads would be dropped.
        key, column = spelled.keys[cell], np.uint64(spelled.places[cell, 0])
        start, end = np.uint64(spelled.places[cell, 2]), np.uint64(spelled.places[cell, 3])
        slot = _first_slot(key, column + _ONE, mask)
        while slots[slot, 1]:
            is_alike = slots[slot, 0] == key and slots[slot, 1] >> _HALF == column + _ONE
            if is_alike and (key < _HASHED or _is_same(block, start, end, letters, starts[slot])):
                break
            slot = (slot + _ONE) & mask
        if not slots[slot, 1]:
            if count == len(owners):
                return cell, count, filled
            slots[slot, 0], slots[slot, 1] = key, ((column + _ONE) << _HALF) + np.uint64(counts[column])
            starts[slot], owners[count] = filled, column
            for at in range(start, end):
                letters[filled] = block[at]
                filled += 1
            letters[filled] = 0
            counts[column] += 1
            count, filled = count + 1, filled + 1
        if columns.roles[column] == TEXT:
            columns.codes[np.uint64(columns.places[column]), spelled.places[cell, 1]] = np.int32(
                slots[slot, 1]
            )
    return len(spelled.keys), count, filled


@kernel(allocates=False)
def move_slots(old: Spellings, new: Spellings) -> None:
    """Put the slots of one table into the empty ones of a larger table."""
    mask = np.uint64(len(new.slots) - 1)
    for at in range(len(old.slots)):
        key, mark = old.slots[at, 0], old.slots[at, 1]
        if mark:
            slot = _first_slot(key, mark >> _HALF, mask)
            while new.slots[slot, 1]:
                slot = (slot + _ONE) & mask
            new.slots[slot, 0], new.slots[slot, 1], new.starts[slot] = key, mark, old.starts[at]


@kernel(allocates=False)
def expand_codes(words: Array, meanings: Array, values: Array) -> int:
    """Fill `values` from the compressed rows of an SPSS file, and return how many there were.

    Each word of eight codes is followed by a word for each code 253. The codes 0 and 252 stand for nothing.
    """
    at, done = 0, 0
    while at < len(words):
        codes, at = words[at], at + 1
        for _ in range(8):
            code, codes = as_int(codes & np.uint64(255)), codes >> np.uint64(8)
            if done == len(values) or (code == 253 and at == len(words)):
                return done
            if code == 253:
                values[done], at, done = words[at], at + 1, done + 1
            elif code != 0 and code != 252:
                values[done], done = meanings[code], done + 1
    return done
