"""Grows the trees of a random forest (Breiman, 2001) straight into their packed form."""

import numpy as np

from slang.data.table import Array
from slang.trees.forest_fit import BINS, Room, Sample
from slang.trees.kernels import entry, inner, routine
from slang.trees.kernels.forest_search import best_bin, fill_bins, gather, tally_classes, tally_levels
from slang.trees.kernels.splits import Groups, best_subset, midpoint, purity, sort_present
from slang.trees.packed import ABOVE, IN_LIST, IN_MASK, LEAF, LINK, LOW_HALF, MASK_LEVELS, TEST

# With more than two classes in a node, all subsets of so many levels are tried.
EXHAUSTIVE_LEVELS = 6


@inner
def _random(seed: np.uint64, step: int, bound: int) -> int:
    """A number below `bound`, from that step of the SplitMix64 generator (Steele, Lea and Flood)."""
    mixed = seed + np.uint64(step) * np.uint64(0x9E3779B97F4A7C15)
    mixed = (mixed ^ mixed >> np.uint64(30)) * np.uint64(0xBF58476D1CE4E5B9)
    mixed = (mixed ^ mixed >> np.uint64(27)) * np.uint64(0x94D049BB133111EB)
    return np.int64((mixed >> np.uint64(32)) * np.uint64(bound) >> np.uint64(32))


@entry
def draw_bag(seed: np.uint64, draws: Array) -> None:
    for row in range(len(draws)):
        draws[row] = 0
    for step in range(len(draws)):
        draws[np.uint64(_random(seed, step, len(draws)))] += 1


@inner
def _fill_bag(sample: Sample, room: Room) -> int:
    """Lists the distinct rows that were drawn, and counts them."""
    for row in range(len(room.weights)):
        room.weights[row] = room.sizes[row] = 0
    for row in range(len(room.draws)):
        room.weights[sample.sets[row]] += room.draws[row]
        # As in randomForest, a row drawn twice counts twice towards `nodesize` only in a regression.
        room.sizes[sample.sets[row]] += (
            np.uint32(room.draws[row] > 0) if len(sample.classes) else room.draws[row]
        )
    count = 0
    for row in range(len(room.weights)):
        room.bag[0, count], room.targets[0, count] = row << 32 | room.weights[row], sample.targets[row]
        count += room.weights[row] > 0
    return count


@inner
def _span(bag: Array, targets: Array) -> tuple[int, float, float]:
    """The rows' weight, and their least and greatest target."""
    weight, low, high = 0, targets[0], targets[0]
    for i in range(len(bag)):
        weight += bag[i] & LOW_HALF
        low = targets[i] if targets[i] < low else low
        high = targets[i] if targets[i] > high else high
    return weight, low, high


@inner
def _slot_classes(bag: Array, targets: Array, room: Room, total: Array) -> int:
    """Gives the classes in a node the slots from 1 on, so that absent ones cost nothing. Gives the width."""
    slot_of, class_in, width = room.classes[0], room.classes[1], 1
    for i in range(len(bag)):
        label = np.uint32(targets[i])
        if not slot_of[label]:
            slot_of[label], class_in[width], total[width] = width, label, 0.0
            width += 1
        room.slots[i], room.amounts[i] = slot_of[label], bag[i] & LOW_HALF
        total[np.uint64(slot_of[label])] += bag[i] & LOW_HALF
    for slot in range(1, width):
        slot_of[class_in[slot]] = 0
    return width


@routine
def _answer(bag: Array, targets: Array, room: Room, total: Array, classes: bool, luck: int) -> float:
    """The mean, or the heaviest class; `luck` settles a tie."""
    if not classes:
        amount = 0.0
        for i in range(len(bag)):
            amount += (bag[i] & LOW_HALF) / total[0] * targets[i]
        return amount
    count = _slot_classes(bag, targets, room, total) - 1
    best = 1 + luck % count
    for step in range(count):
        slot = 1 + (luck + step) % count
        best = slot if total[slot] > total[best] else best
    return np.float64(room.classes[1, best])


@inner
def _keep_subset(groups: Groups, count: int, sides: Array) -> None:
    """The lighter side is the one that passes the test, so that a level without rows joins the heavier."""
    weight = 0.0
    for i in range(count):
        weight += groups.chosen[groups.present[i]] * groups.tallies[groups.present[i], 0]
    for i in range(count):
        sides[groups.present[i]] = groups.chosen[groups.present[i]] ^ (2 * weight > groups.total[0])


@routine
def _list_levels(keys: Array, sides: Array, groups: Groups, listed: Array) -> int:
    count = 0
    for key in keys:
        if sides[key]:
            groups.present[count], groups.keys[count], sides[key] = key, 0.0, 0
            count += 1
    sort_present(groups.present, groups.keys, count)
    for i in range(count):
        listed[i] = groups.present[i]
    return count


@entry
def grow_trees(sample: Sample, room: Room, groups: Groups, seeds: Array, starts: Array, falls: Array) -> None:
    """Writes the trees into `room`, their ends into `starts`, and their decreases in impurity into `falls`."""
    total, amounts, variables, waiting = groups.total, room.amounts, room.variables, room.waiting
    classes, bits = len(sample.classes), 1
    while len(room.draws) >> bits:
        bits += 1
    for tree in range(len(seeds)):
        seed, step = seeds[tree], len(room.draws)
        draw_bag(seed, room.draws)
        for i in range(len(variables)):
            variables[i] = i
        nodes, numbers = room.nodes[starts[tree, 0] :], room.numbers[starts[tree, 0] :]
        made, listed, depth = 1, 0, 1
        waiting[0, 0] = waiting[0, 1] = waiting[0, 2] = 0
        waiting[0, 3] = _fill_bag(sample, room)
        while depth:
            depth -= 1
            node, copy, start, end = (
                waiting[depth, 0],
                waiting[depth, 1],
                waiting[depth, 2],
                waiting[depth, 3],
            )
            bag, targets, rows = room.bag[copy][start:end], room.targets[copy][start:end], end - start
            weight, least, most = _span(bag, targets)
            total[0], size = weight, rows
            if least < most and rows <= sample.nodesize:
                size = 0
                for i in range(rows):
                    size += room.sizes[bag[i] >> 32]

            best, winner, cut, trial, width, unit = -1.0, -1, 0, 0, 2, 1.0
            if least < most and size > sample.nodesize:
                width = _slot_classes(bag, targets, room, total) - 1 if classes > 2 else 2
                width += width > 2
                if width == 2:
                    unit = np.floor((1 << 62 - bits) / weight)
                    scale, amount = unit / (most - least), 0
                    for i in range(rows):
                        fixed = np.int64((targets[i] - least) * scale + 0.5)
                        amounts[i] = (bag[i] & LOW_HALF) * (fixed << bits | 1)
                        amount += amounts[i]
                    total[1] = amount >> bits
                for drawn in range(sample.mtry):
                    step += 1
                    other = drawn + _random(seed, step, len(variables) - drawn)
                    variable = variables[other]
                    variables[other], variables[drawn] = variables[drawn], variable
                    keys = room.keys[trial][:rows]
                    low, high = gather(sample.codes, variable, bag, keys)
                    if low == high:
                        continue
                    shift, low = 0, 0 if sample.levels[variable] else low
                    while not sample.levels[variable] and high - low >> shift >= BINS:
                        shift += 1
                    if width > 2:
                        tally_classes(keys, low, shift, amounts, room.slots, groups.tallies)
                    if sample.levels[variable]:
                        count = tally_levels(keys, amounts, room.bins, bits, width, groups)
                        found = best_subset(
                            groups, count, width, 1.0, False, 0.0, EXHAUSTIVE_LEVELS, width == 2
                        )
                        if found > best:
                            best, winner, trial = found, variable, 1 - trial
                            _keep_subset(groups, count, room.sides)
                        for i in range(count):
                            for k in range(width):
                                groups.tallies[groups.present[i], k] = 0.0
                    else:
                        fill_bins(keys, low, shift, amounts, room.bins, room.filled)
                        found, last = best_bin(room.bins, room.filled, bits, width, groups)
                        if found > best:
                            best, winner, trial, cut = found, variable, 1 - trial, low + (last + 1 << shift)

            if winner < 0:
                step += 1
                luck = _random(seed, step, 2**31)
                answer = least if least == most else _answer(bag, targets, room, total, classes > 0, luck)
                nodes[node, LINK] = sample.classes[int(answer)] << 32 | LEAF if classes else LEAF
                numbers[node, TEST] = 1.0 if classes else answer
                continue

            keys, levels = room.keys[1 - trial][:rows], sample.levels[winner]
            new_bag, new_targets = room.bag[1 - copy][start:end], room.targets[1 - copy][start:end]
            front, back, mask = 0, rows - 1, 0
            for i in range(rows):
                passes = np.int64(room.sides[keys[i]] if levels else keys[i] >= cut)
                at = np.uint64(front + (back - front & -passes))
                new_bag[at], new_targets[at] = bag[i], targets[i]
                front, back = front + 1 - passes, back - passes
                mask |= passes << (keys[i] & 63)
            if levels > MASK_LEVELS:
                count = _list_levels(keys, room.sides, groups, room.levels[starts[tree, 1] + listed :])
                kind, nodes[node, TEST] = IN_LIST, listed << 32 | listed + count
                listed += count
            elif levels:
                kind, nodes[node, TEST] = IN_MASK, mask
            else:
                # Counting from the cut, with wrapping, finds the nearest code on both sides of it.
                above, below = np.uint32(LOW_HALF), np.uint32(0)
                for i in range(rows):
                    distance = np.uint32(keys[i] - cut)
                    above = distance if distance < above else above
                    below = distance if distance > below else below
                values = sample.values[sample.offsets[winner] + cut - 2**32 + below :]
                kind, numbers[node, TEST] = ABOVE, -midpoint(-values[2**32 - below + above], -values[0])
            nodes[node, LINK] = made << 32 | sample.columns[winner] << 2 | kind
            fall = (best - purity(total, width, False)) / (unit * unit)
            fall *= (most - least) * (most - least) if not classes else 2.0 if width == 2 else 1.0
            falls[tree, sample.columns[winner]] += fall if fall > 0 else 0.0
            for side in range(2):
                waiting[depth, 0], waiting[depth, 1] = made + side, 1 - copy
                waiting[depth, 2], waiting[depth, 3] = start + side * front, end if side else start + front
                depth += 1
            made += 2
        starts[tree + 1, 0], starts[tree + 1, 1] = starts[tree, 0] + made, starts[tree, 1] + listed
