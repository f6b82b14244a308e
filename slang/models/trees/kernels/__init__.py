"""This package holds the trees' compiled loops. They never allocate, recurse or check bounds.

Their callers supply all the arrays. numba compiles a kernel again for each constant that it is called with,
so counters start as `as_int(0)`.
"""

from slang.core.kernel import kernel

public_kernel = kernel(allocates=False)
# Only other kernels may call these two kinds. The second is for the few lines inside a hot loop.
private_kernel = kernel(allocates=False, from_python=False)
inline_kernel = kernel(allocates=False, from_python=False, forceinline=True)
