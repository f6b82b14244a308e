import numpy as np
import pytest

from slang.models.neighbours.index import Index
from slang.models.neighbours.nearest import nearest


def squares_between(queries, rows, factors):
    gaps = queries[:, None] - rows
    return np.where(factors, gaps != 0, gaps**2).sum(axis=2)


def mixed(rng, count, numbers, factors, levels=4):
    columns = [rng.normal(size=(count, numbers)).round(1), rng.integers(levels, size=(count, factors))]
    return np.hstack(columns), np.arange(numbers + factors) >= numbers


@pytest.mark.parametrize("by_tree", [True, False])
@pytest.mark.parametrize(
    ("numbers", "factors", "levels"), [(1, 0, 2), (3, 0, 2), (0, 5, 3), (2, 3, 40), (0, 1, 900), (30, 2, 3)]
)
@pytest.mark.parametrize("k", [1, 7, 150])
def test_either_search_finds_every_row_as_near_as_the_kth(monkeypatch, by_tree, numbers, factors, levels, k):
    monkeypatch.setattr(Index, "_tree_is_quicker", lambda *_: by_tree)
    rng = np.random.default_rng(k)
    rows, is_factor = mixed(rng, 700, numbers, factors, levels)
    queries, _ = mixed(rng, 60, numbers, factors, levels + 2)
    index = Index(rows, is_factor)

    def members(found):
        return (
            np.array(
                [np.isin(index.point_of_row, each) for each in np.split(found.points, found.starts)[1:-1]]
            ),
        )

    (found,) = index.search(queries, k, members, slack=1e-9)
    squares = squares_between(queries, rows, is_factor)
    assert (found == (squares <= np.sort(squares)[:, [k - 1]] * (1 + 1e-9))).all()


@pytest.mark.parametrize("spoil", [lambda x: x + 1e9, lambda x: x * 1e30, lambda x: x * 1e-30, np.exp])
def test_single_precision_never_loses_a_neighbour(spoil):
    rng = np.random.default_rng(1)
    rows = spoil(rng.normal(size=(200, 100)) + 30 * rng.integers(2, size=(200, 1)))
    _, distances = nearest(rows[40:], 3, rows[:40])
    assert np.allclose(distances**2, np.sort(squares_between(rows[:40], rows[40:], False))[:, :3], atol=0)


@pytest.mark.parametrize("width", [1, 3, 10])
@pytest.mark.parametrize(
    "spoil",
    [lambda x: x + 1e12, lambda x: x * 1e140, lambda x: x * 1e-140, lambda x: np.exp(9 * x), np.round],
)
def test_a_tree_of_many_buckets_finds_the_nearest_at_any_scale(monkeypatch, spoil, width):
    monkeypatch.setattr(Index, "_tree_is_quicker", lambda *_: True)
    rows = spoil(np.random.default_rng(width).normal(size=(3040, width)))
    _, distances = nearest(rows[40:], 5, rows[:40])
    squares = np.sort(squares_between(rows[:40], rows[40:], False))[:, :5]
    assert np.allclose(distances**2, squares, rtol=1e-12, atol=0)


def test_a_row_is_not_its_own_neighbour_however_many_copies_it_has():
    rows, factors = mixed(np.random.default_rng(2), 400, 1, 1, 2)
    positions, distances = nearest(rows, 4, factors=factors)
    squares = squares_between(rows, rows, factors)
    np.fill_diagonal(squares, np.inf)
    assert np.allclose(distances**2, np.sort(squares)[:, :4])
    assert np.allclose(distances**2, np.take_along_axis(squares, positions, 1))
    assert all(len(set(each)) == 4 for each in positions)


def test_asking_for_more_neighbours_than_rows_is_refused():
    with pytest.raises(ValueError, match="among 3 rows"):
        nearest(np.eye(3), 3)


@pytest.mark.parametrize("by_tree", [True, False])
@pytest.mark.parametrize("k", [41, 300, 1499])
def test_many_neighbours_come_nearest_first(monkeypatch, by_tree, k):
    monkeypatch.setattr(Index, "_tree_is_quicker", lambda *_: by_tree)
    rows, factors = mixed(np.random.default_rng(k), 1550, 2, 1)
    _, distances = nearest(rows[50:], k, rows[:50], factors)
    assert np.allclose(distances**2, np.sort(squares_between(rows[:50], rows[50:], factors))[:, :k])
