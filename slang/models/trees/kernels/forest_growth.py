"""These kernels grow the trees of a random forest (Breiman, 2001) directly in their packed form."""

import numpy as np

from slang.core.kernel import as_int, leading_zeros
from slang.data.table import Array
from slang.models.trees.kernels import inline_kernel, private_kernel, public_kernel
from slang.models.trees.kernels.forest_search import best_split, class_amounts, fix_amounts, slot_classes
from slang.models.trees.kernels.splits import LevelTallies, midpoint, purity, sort_present
from slang.models.trees.layouts.forest import ForestBuffers, ForestInputs, ForestSplitBuffers
from slang.models.trees.layouts.packed import ABOVE, IN_LIST, IN_MASK, LEAF, LINK, LOW_HALF, MASK_LEVELS, TEST

# By chance alone, a factor's best subset gains about 2 / pi of a row's impurity for each further level, and
# twice that on a bootstrap sample. Without this charge, factors with many levels would win most small nodes.
TOLERANCE = 4 / np.pi
NODE, COPY, START, END = range(4)


@inline_kernel
def _random(seed: np.uint64, step: int, bound: int) -> int:
    """Return a number below `bound`, from that step of the SplitMix64 generator (Steele, Lea and Flood)."""
    mixed = seed + np.uint64(step) * np.uint64(0x9E3779B97F4A7C15)
    mixed = (mixed ^ mixed >> np.uint64(30)) * np.uint64(0xBF58476D1CE4E5B9)
    mixed = (mixed ^ mixed >> np.uint64(27)) * np.uint64(0x94D049BB133111EB)
    return as_int((mixed >> np.uint64(32)) * np.uint64(bound) >> np.uint64(32))


@inline_kernel
def _weighted_row(seed: np.uint64, step: int, chances: Array) -> int:
    """Return the first row whose running total of chances is above a random share."""
    share, low, high = _random(seed, step, 2**31) / 2**31, 0, len(chances) - 1
    while low < high:
        middle = (low + high) >> 1
        if chances[middle] > share:
            high = middle
        else:
            low = middle + 1
    return low


@public_kernel
def draw_bag(seed: np.uint64, draws: Array, originals: Array, chances: Array) -> int:
    """Draw rows with replacement, and return a bound on the number drawn.

    If `originals` is not empty, each row is drawn as often as the row that it is a copy of.
    """
    for row in range(len(draws)):
        draws[row] = 0
    for step in range(len(draws)):
        row = _weighted_row(seed, step, chances) if len(chances) else _random(seed, step, len(draws))
        draws[np.uint64(row)] += 1
    drawn = as_int(0)
    for row in range(len(originals)):
        draws[row] = draws[originals[row]]
        drawn += draws[row]
    for row in range(0 if drawn else len(originals)):  # A tree needs some rows.
        draws[row] = 1
    return max(drawn, len(draws))


@inline_kernel
def _fill_bag(sets: Array, targets: Array, classes: bool, buffers: ForestBuffers) -> int:
    """Lists the distinct rows that were drawn, and counts them."""
    draws, weights, sizes = buffers.draws, buffers.weights, buffers.sizes
    for row in range(len(weights)):
        weights[row] = sizes[row] = 0
    for row in range(len(draws)):
        weights[sets[row]] += draws[row]
        # As in randomForest, a row drawn twice counts twice towards `nodesize` only in a regression.
        sizes[sets[row]] += np.uint32(draws[row] > 0) if classes else draws[row]
    count = 0
    for row in range(len(weights)):
        buffers.bag[0, count], buffers.targets[0, count] = row << 32 | weights[row], targets[row]
        count += weights[row] > 0
    return count


@inline_kernel
def _span(bag: Array, targets: Array) -> tuple[int, float, float]:
    """Return the rows' total weight, and their least and greatest target."""
    weight, low, high = 0, targets[0], targets[0]
    for i in range(len(bag)):
        weight += bag[i] & LOW_HALF
        low = targets[i] if targets[i] < low else low
        high = targets[i] if targets[i] > high else high
    return weight, low, high


@inline_kernel
def _larger(bag: Array, sizes: Array, nodesize: int) -> bool:
    size = len(bag)
    for i in range(len(bag) if size <= nodesize else 0):
        size += sizes[bag[i] >> 32] - 1
    return size > nodesize


@inline_kernel
def _squares(bag: Array, targets: Array, mean: float) -> float:
    total = 0.0
    for i in range(len(bag)):
        total += (bag[i] & LOW_HALF) * (targets[i] - mean) * (targets[i] - mean)
    return total


@inline_kernel
def _mean(bag: Array, targets: Array, weight: int) -> float:
    total = 0.0
    for i in range(len(bag)):
        total += (bag[i] & LOW_HALF) * targets[i]
    return total / weight


@inline_kernel
def _heaviest(total: Array, count: int, first: int) -> int:
    """Return the slot of the class with the most weight. A tie goes to the nearest slot after `first`."""
    best = 1 + first
    for step in range(count):
        slot = 1 + (first + step) % count
        best = slot if total[slot] > total[best] else best
    return best


@inline_kernel
def _partition(
    bag: Array, targets: Array, passing: Array, cut: int, new_bag: Array, new_targets: Array
) -> int:
    """Puts last the rows whose entry in `passing` is at least `cut`, and counts the others."""
    front = 0
    for i in range(len(bag)):
        passes = as_int(passing[i] >= cut)
        at = np.uint64(front + (len(bag) - 1 - i & -passes))
        new_bag[at], new_targets[at] = bag[i], targets[i]
        front += 1 - passes
    return front


@inline_kernel
def _neighbours(keys: Array, cut: int) -> tuple[int, int]:
    """Return the nearest codes below `cut` and at or above it, using distances that wrap around."""
    above, below = np.uint32(LOW_HALF), np.uint32(0)
    for i in range(len(keys)):
        distance = np.uint32(keys[i] - cut)
        above = distance if distance < above else above
        below = distance if distance > below else below
    return cut + as_int(below) - 2**32, cut + as_int(above)


@private_kernel
def _list_levels(keys: Array, sides: Array, present: Array, order: Array, listed: Array) -> int:
    """Lists in order the levels that pass, and counts them. Clears their `sides`."""
    count = as_int(0)
    for key in keys:
        if sides[key]:
            present[count], order[count], sides[key] = key, 0.0, 0
            count += 1
    sort_present(present, order, count)
    for i in range(count):
        listed[i] = present[i]
    return count


@inline_kernel
def _set_cuts(nodes: Array, numbers: Array, values: Array) -> None:
    """Turn pairs of positions in `values` into cuts. A separate loop lets the slow memory reads overlap."""
    for node in range(len(nodes)):
        if nodes[node, LINK] & 3 == ABOVE:
            low, high = values[nodes[node, TEST] >> 32, 1], values[nodes[node, TEST] & LOW_HALF, 0]
            numbers[node, TEST] = -midpoint(-high, -low)


@public_kernel
def grow_trees(
    inputs: ForestInputs,
    buffers: ForestBuffers,
    search: ForestSplitBuffers,
    groups: LevelTallies,
    seeds: Array,
    starts: Array,
    decreases: Array,
) -> None:
    """Write the trees to `buffers`, their ends to `starts` and their impurity decreases to `decreases`."""
    total, variables, waiting = groups.total, search.variables, buffers.waiting
    classes = len(inputs.classes)
    for tree in range(len(seeds)):
        seed, step = seeds[tree], len(buffers.draws)
        bits = 64 - leading_zeros(draw_bag(seed, buffers.draws, inputs.originals, inputs.chances))
        for i in range(len(variables)):
            variables[i] = i
        nodes, numbers = buffers.nodes[starts[tree, 0] :], buffers.numbers[starts[tree, 0] :]
        made, listed, depth, ones = 1, 0, 1, 0
        waiting[0, NODE] = waiting[0, COPY] = waiting[0, START] = 0
        waiting[0, END] = _fill_bag(inputs.sets, inputs.targets, classes > 0, buffers)
        while depth:
            depth, step = depth - 1, step + inputs.mtry + 1
            node, copy = waiting[depth, NODE], waiting[depth, COPY]
            start, end = waiting[depth, START], waiting[depth, END]
            bag, targets = buffers.bag[copy][start:end], buffers.targets[copy][start:end]
            if classes == 2:
                weight, ones = class_amounts(bag, targets, bits, search.amounts)
                least, most = 1.0 if ones == weight else 0.0, 1.0 if ones else 0.0
            else:
                weight, least, most = _span(bag, targets)
            variable, gain, cut, kept = -1, 0.0, 0, 0
            if least < most and _larger(bag, buffers.sizes, inputs.nodesize):
                for drawn in range(inputs.mtry):
                    other = drawn + _random(seed, step + drawn, len(variables) - drawn)
                    variables[other], variables[drawn] = variables[drawn], variables[other]
                count = slot_classes(bag, targets, search, total) if classes > 2 else 2
                total[0], width, scale = weight, count + (count > 2), 1.0
                if count > 2:
                    impurity = (weight - purity(total, width, np.bool_(False))) / (count - 1)
                elif classes == 2:
                    total[1], impurity, scale = ones, ones * (1 - ones / weight), np.sqrt(0.5)
                else:
                    unit = np.floor((1 << 62 - bits) / weight)
                    scale = unit / (most - least)
                    total[1] = fix_amounts(bag, targets, least, scale, bits, search.amounts)
                    if classes:
                        impurity, scale = total[1] * (unit - total[1] / weight), unit / np.sqrt(2)
                    else:
                        impurity = _squares(bag, targets, least + total[1] / weight / scale) * scale * scale
                tolerance = TOLERANCE * impurity / weight
                variable, gain, cut, kept = best_split(inputs, bag, bits, width, tolerance, search, groups)
                gain /= scale * scale

            if variable < 0 and classes:
                label = int(least)
                if least < most:
                    count = slot_classes(bag, targets, search, total)
                    label = search.classes[1, _heaviest(total, count, _random(seed, step - 1, count))]
                nodes[node, LINK], numbers[node, TEST] = inputs.classes[label] << 32 | LEAF, 1.0
                continue
            if variable < 0:
                nodes[node, LINK] = LEAF
                numbers[node, TEST] = least if least == most else _mean(bag, targets, weight)
                continue

            keys, kind, test = search.keys[kept][: len(bag)], IN_MASK, 0
            if not inputs.levels[variable]:
                low, high = _neighbours(keys, cut)
                kind, test = ABOVE, inputs.offsets[variable] + low << 32 | inputs.offsets[variable] + high
            else:
                cut = 1
                if inputs.levels[variable] > MASK_LEVELS:
                    for i in range(len(keys)):
                        search.slots[i] = search.sides[keys[i]]
                    free = buffers.levels[starts[tree, 1] + listed :]
                    count = _list_levels(keys, search.sides, groups.present, groups.keys, free)
                    kind, test, listed = IN_LIST, listed << 32 | listed + count, listed + count
                else:
                    test = search.mask[0]
                    for i in range(len(keys)):
                        search.slots[i] = test >> (keys[i] & 63) & 1
                keys = search.slots[: len(bag)]
            nodes[node, TEST], nodes[node, LINK] = test, made << 32 | inputs.columns[variable] << 2 | kind
            decreases[tree, inputs.columns[variable]] += gain if gain > 0 else 0.0
            front = _partition(
                bag, targets, keys, cut, buffers.bag[1 - copy][start:], buffers.targets[1 - copy][start:]
            )
            for side in range(2):
                waiting[depth, NODE], waiting[depth, COPY] = made + side, 1 - copy
                waiting[depth, START], waiting[depth, END] = (
                    start + side * front,
                    end if side else start + front,
                )
                depth += 1
            made += 2
        _set_cuts(nodes[:made], numbers, inputs.values)
        starts[tree + 1, 0], starts[tree + 1, 1] = starts[tree, 0] + made, starts[tree, 1] + listed
