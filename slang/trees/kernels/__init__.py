"""Compiled loops. They allocate nothing, recurse nowhere and check no bounds: callers bring the arrays.

numba compiles a kernel anew for each constant that it is called with, so counters start as `as_int(0)`.
"""

from typing import Any

import numba  # noqa: F401  Asking for a submodule first can deadlock with another thread's import of numba.
import numpy as np
from numba.cpython.unsafe import numbers

from slang.kernel import kernel

# Without reference counts, handing an array to another kernel costs nothing, and compiling is quicker.
entry = kernel(_nrt=False, no_cfunc_wrapper=True)
# Only other kernels may call these two kinds. The second is for the few lines inside a hot loop.
routine = kernel(_nrt=False, no_cfunc_wrapper=True, no_cpython_wrapper=True)
inner = kernel(_nrt=False, no_cfunc_wrapper=True, no_cpython_wrapper=True, forceinline=True)

# Inside a kernel these give plain integers, which their annotations cannot say.
as_int: Any = np.int64
leading_zeros: Any = numbers.leading_zeros
trailing_zeros: Any = numbers.trailing_zeros
