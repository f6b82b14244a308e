"""This module defines how a node of a packed tree is laid out in memory, and the rows that it takes."""

from typing import NamedTuple

from slang.data.table import Array

# A node is two 64-bit words. The LINK is `child << 32 | variable << 2 | kind`; what the TEST is depends on
# the kind. A row that passes the test goes to `child + 1`, any other row (a missing value too) to `child`.
TEST, LINK = 0, 1
LEAF = 0  # adds the double in TEST to output number `child`
ABOVE = 1  # is the value above the double in TEST?
IN_MASK = 2  # has TEST the bit of the level?
IN_LIST = 3  # TEST is `first << 32 | last`: is the level among the tree's `levels[first:last]`?
LOW_HALF = 2**32 - 1
MASK_LEVELS = 63
# A node with more than one row in this many reads fewer cache lines by variable than by row.
DENSE = 32


class Stretch(NamedTuple):
    """A `Stretch` is the rows of `exact` from `begin` on, in single precision and in both orders."""

    exact: Array
    begin: int
    by_variable: Array
    by_row: Array
