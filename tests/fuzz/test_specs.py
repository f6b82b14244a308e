import pytest
from fuzz.specs import faults


@pytest.mark.parametrize("mode", ["run", "check"])
@pytest.mark.parametrize("first", range(0, 400, 100))
def test_a_random_spec_ends_in_a_result_or_a_located_diagnostic(first, mode):
    ended = [faults(seed, mode) for seed in range(first, first + 100)]
    assert [(source, found) for source, _, found in ended if found] == []
    assert {status for _, status, _ in ended} >= {0, 2}
