"""Work on all groups at once gives what work on one group after another does."""

import numpy as np
import pytest

from slang.data.groups import grouped, matching_rows, sorted_rows, sorted_unique, stable_order
from slang.data.table import Column, Table
from slang.session.session import Session


def table(seed, rows=60):
    rng = np.random.default_rng(seed)

    def gappy(values):
        return np.where(rng.random(rows) < 0.15, np.nan, values)

    return Table.of(
        {
            "g": gappy(rng.geometric(0.2, rows)),
            "s": [[None, "a", "B", "a b", "é"][at] for at in rng.integers(5, size=rows)],
            "x": gappy(rng.normal(size=rows).round(1)),
            "p": gappy(rng.random(rows).round(2)),
            "big": gappy(rng.choice([-np.inf, -0.0, 0, 1e18, np.inf], rows)),
            "row": np.arange(rows),
        }
    )


def made(verb, d):
    output = Session().run(f"d |> {verb}", values={"d": d})
    assert output.status == 0, output.errors
    return output.sections[-1].shown.tables[0]


def parts(d):
    keys = np.nan_to_num(d["g"].values, nan=np.inf)
    return [d.take(keys == each) for each in np.unique(keys)]


def assert_same(ours, theirs):
    assert list(ours.columns) == list(theirs.columns)
    for name, column in ours.columns.items():
        assert column.levels == theirs[name].levels
        np.testing.assert_allclose(column.values, theirs[name].values, rtol=1e-12, err_msg=name)


@pytest.mark.parametrize("seed", range(2))
def test_mutate_by_groups_is_mutate_on_each(seed):
    work = """a=median(x), b=quantile(x, 0.3, na.rm=TRUE), c=n_distinct(big), e=cumsum(p), f=cummax(x),
        h=cummean(row), i=lag(s, order_by=x), j=lead(x, 2), k=ntile(x, 3), l=p.adjust(p, "BH"),
        m=scale(row)"""
    d = table(seed)
    each = Table.concat([made(f"mutate({work})", part) for part in parts(d)])
    assert_same(made(f"mutate({work}, by=g)", d), each.take(each["row"].values.argsort()))


@pytest.mark.parametrize(
    "beside", ["l=c(1, 9), n=n(), m=median(log(p))", "r=max(row) - min(row)", "r=sum(row - min(row))"]
)
def test_several_quantiles_by_groups_are_those_of_each(beside):
    d, work = table(2), f"q=quantile(x, c(0.1, 0.9), na.rm=TRUE), {beside}"
    each = Table.concat([made(f"summarise({work})", part) for part in parts(d)])
    assert_same(made(f"summarise({work}, by=g)", d).without("g"), each)


@pytest.mark.parametrize("seed", range(20))
def test_rows_are_grouped_and_sorted_as_python_sorts_them(seed):
    d = table(seed, rows=seed * 5)
    d = d.select(np.random.default_rng(seed).permutation(["g", "s", "x", "p", "big"])[: 1 + seed % 5])
    d = Table.concat([d, d.take(slice(5))])
    arrays = [each.values for each in d.columns.values()]
    keys = [tuple((1, 0) if np.isnan(each) else (0, each) for each in row) for row in zip(*arrays)]
    distinct = sorted(set(keys))
    groups, firsts = grouped(d.columns.values(), len(d))
    assert groups.tolist() == [distinct.index(each) for each in keys]
    assert firsts.tolist() == [keys.index(each) for each in distinct]
    assert sorted_rows(arrays, len(d)).tolist() == sorted(range(len(d)), key=keys.__getitem__)


@pytest.mark.parametrize("top", [3, 1000, 2**62])
def test_whole_numbers_of_any_size_are_sorted(top):
    codes = np.random.default_rng(0).integers(top, size=50).repeat(2)[::-1]
    assert stable_order(codes).tolist() == np.argsort(codes, kind="stable").tolist()
    assert sorted_unique(codes).tolist() == sorted(set(codes.tolist()))


def test_rows_match_by_their_text_whichever_table_has_more_levels():
    few, many = Table.of({"s": ["z", None, "b"]}), Table.of({"s": ["a", "b", "c", None]})
    assert matching_rows(few, many).tolist() == [4, 3, 1]
    assert matching_rows(many, few).tolist() == [3, 2, 3, 1]


def test_paste_merges_rows_that_spell_the_same():
    d = Table.of({"a": ["x y", "x", None, "b"], "b": ["z", "y z", "z", "z"]})
    pasted = made("mutate(k=paste(a, b, 1))", d)["k"]
    assert pasted.tolist() == ["x y z 1", "x y z 1", None, "b z 1"]
    assert pasted.levels == ("b z 1", "x y z 1")


def test_a_missing_value_brings_no_levels():
    d = Table({"f": Column.of(["g", "h", "g"])})
    found = made('mutate(a=as.numeric(lag(f)), b=as.numeric(ifelse(f == "h", NA, f)))', d)
    assert (found["a"].tolist(), found["b"].tolist()) == ([None, 1, 2], [1, None, 1])
