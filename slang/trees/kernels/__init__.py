"""Compiled loops. They allocate nothing, recurse nowhere and check no bounds: callers bring the arrays."""

from slang.kernel import kernel

# Without reference counts, handing an array to another kernel costs nothing, and compiling is quicker.
entry = kernel(_nrt=False, no_cfunc_wrapper=True)
# Only other kernels may call these two kinds. The second is for the few lines inside a hot loop.
routine = kernel(_nrt=False, no_cfunc_wrapper=True, no_cpython_wrapper=True)
inner = kernel(_nrt=False, no_cfunc_wrapper=True, no_cpython_wrapper=True, forceinline=True)
