"""These kernels find an `rpart` node's split and surrogates, as Therneau and Atkinson describe.

Each function looks at one variable. `rows` lists the node's rows that have a value of it, in its order.
"""

from slang.core.kernel import as_int
from slang.data.table import Array
from slang.models.trees.kernels import inline_kernel, private_kernel
from slang.models.trees.kernels.splits import LevelTallies, midpoint, purity, split_purity
from slang.models.trees.layouts.cart import NOWHERE


@inline_kernel
def add_row(tally: Array, target: float, weight: float, centre: float) -> None:
    """Add a row to a tally.

    A tally of two entries sums numbers, minus `centre` to keep precision. A wider one counts classes.
    """
    tally[0] += weight
    if len(tally) == 2:
        tally[1] += weight * (target - centre)
    else:
        tally[1 + int(target)] += weight


@inline_kernel
def lower_side(left: Array, total: Array) -> int:
    """Return the side for the rows of `left`. R puts the lower mean, or mean class position, first."""
    one = both = 0.0
    for k in range(1, len(total)):
        one += k * left[k]
        both += k * total[k]
    return 0 if one * total[0] < both * left[0] else 1


@private_kernel
def best_cut(
    values: Array,
    rows: Array,
    y: Array,
    weights: Array,
    centre: float,
    groups: LevelTallies,
    least: int,
    entropy: bool,
    tie: float,
) -> tuple[float, float, int]:
    """Return the best cut's gain, its value, and the side of the values below it."""
    left, total = groups.left, groups.total
    for k in range(len(left)):
        left[k] = 0.0
    base = purity(total, len(total), entropy)
    best, position, side = base, 0, 0
    for i in range(len(rows) - least):
        add_row(left, y[rows[i]], weights[rows[i]], centre)
        if i + 1 >= least and values[rows[i]] != values[rows[i + 1]]:
            found = split_purity(left, total, len(total), entropy)
            if found > best + tie:
                best, position, side = found, i, lower_side(left, total)
    return best - base, midpoint(values[rows[position]], values[rows[position + 1]]), side


@private_kernel
def tally_levels(
    values: Array, rows: Array, y: Array, weights: Array, centre: float, groups: LevelTallies
) -> int:
    """Tallies the levels that have rows, and counts them."""
    count, last = 0, -1
    for row in rows:
        level = int(values[row])
        if level != last:
            groups.present[count] = last = level
            count += 1
            groups.rows[level] = 0.0
            for k in range(len(groups.total)):
                groups.tallies[level, k] = 0.0
        add_row(groups.tallies[level], y[row], weights[row], centre)
        groups.rows[level] += 1.0
    return count


@private_kernel
def surrogate_cut(values: Array, rows: Array, weights: Array, sides: Array) -> tuple[float, float, int]:
    """Find the cut that agrees with `sides` on the most weight, and has at least two rows on each side.

    Returns that weight, the cut and the side of the values below it.
    """
    count, known, agreeing = 0, 0.0, 0.0
    for row in rows:
        count += sides[row] != NOWHERE
        known += weights[row] if sides[row] != NOWHERE else 0.0
        agreeing += weights[row] if sides[row] == 1 else 0.0
    best, position, side, passed = 0.0, 0, 0, 0
    for i in range(len(rows) - 1):
        passed += sides[rows[i]] != NOWHERE
        agreeing += weights[rows[i]] * (as_int(sides[rows[i]] == 0) - as_int(sides[rows[i]] == 1))
        better = agreeing > best or known - agreeing > best
        if better and 2 <= passed <= count - 2 and values[rows[i]] != values[rows[i + 1]]:
            side = as_int(2 * agreeing < known)
            best, position = known - agreeing if side else agreeing, i
    return best, midpoint(values[rows[position]], values[rows[position + 1]]), side


@private_kernel
def surrogate_levels(
    values: Array, rows: Array, weights: Array, sides: Array, levels: Array
) -> tuple[float, int]:
    """List in `levels` the side that most of each level's weight takes. A tie goes to the larger side.

    Returns the agreeing weight and the number of levels. As in R, a factor must err on at least two rows.
    """
    lead = 0.0
    for row in rows:
        lead += weights[row] * (as_int(sides[row] == 0) - as_int(sides[row] == 1))
    count = lefts = rights = strays = 0
    agreeing = left = right = 0.0
    for i in range(len(rows)):
        if sides[rows[i]] == 0:
            lefts, left = lefts + 1, left + weights[rows[i]]
        elif sides[rows[i]] == 1:
            rights, right = rights + 1, right + weights[rows[i]]
        if lefts + rights and (i + 1 == len(rows) or values[rows[i]] != values[rows[i + 1]]):
            side = as_int(lead <= 0 if left == right else right > left)
            levels[count] = 2 * int(values[rows[i]]) + side
            agreeing += right if side else left
            strays += lefts if side else rights
            count += 1
            lefts = rights = 0
            left = right = 0.0
    return agreeing if strays >= 2 else 0.0, count
