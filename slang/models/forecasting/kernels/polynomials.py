"""This module holds what the kernels need of lag polynomials, which are arrays that start with a 1."""

from slang.core.kernel import kernel
from slang.data.table import Array


@kernel(allocates=False, from_python=False)
def raise_degree(polynomial: Array, degree: int, partial: float) -> None:
    """Take a step of Durbin and Levinson's recursion, to `degree`, with a partial autocorrelation."""
    for i in range(1, degree // 2 + 1):
        low, high = polynomial[i], polynomial[degree - i]
        polynomial[i], polynomial[degree - i] = low - partial * high, high - partial * low
    polynomial[degree] = -partial


@kernel(allocates=False, from_python=False)
def to_partials(polynomial: Array, radius: float) -> bool:
    """Run that recursion backwards in place, and return whether all the roots lie outside the `radius`."""
    power = 1.0
    for i in range(len(polynomial)):
        polynomial[i] *= power
        power *= radius
    for degree in range(len(polynomial) - 1, 0, -1):
        partial = -polynomial[degree]
        if not abs(partial) < 1:
            return False
        raise_degree(polynomial, degree, -partial)
        scale = 1 / (1 - partial * partial)
        for i in range(1, degree):
            polynomial[i] *= scale
    return True
