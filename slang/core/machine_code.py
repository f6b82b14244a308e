"""This module keeps a kernel's machine code in a file, and loads it without importing numba.

numba's own cache needs the whole compiler, whose import takes longer than a small study. The code itself
needs only LLVM's linker and three of numba's C modules.
"""

from __future__ import annotations

import builtins
import ctypes
import functools
import importlib.machinery
import importlib.util
import os
import pickle
import sys
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, NamedTuple

import xxhash

from slang.core.code_files import read_code, write_code
from slang.core.parallel import importing
from slang.core.stamp import function_stamp

SUFFIX = ".kernel"


class _Code(NamedTuple):
    """This is a compiled kernel. `constants` has the Python objects that it reads, by their global's name."""

    object_file: bytes
    entry: str
    environment: str
    constants: dict[str, list[Any]]
    symbols: frozenset[str]


class File:
    """This is the file of one kernel for one signature, on this processor and these libraries.

    A file that is damaged, or was made from other source, is ignored and written again.
    """

    def __init__(self, kernel: Any, signature: Any) -> None:
        self.function = kernel.py_func
        self.stamp = function_stamp(kernel).encode()
        self.source = Path(self.function.__code__.co_filename)
        variant = xxhash.xxh3_64_hexdigest(repr((self.function.__module__, signature, _platform())).encode())
        self.name = f"{self.source.stem}.{self.function.__name__}.{variant}{SUFFIX}"

    def _paths(self) -> Iterator[Path]:
        if chosen := os.environ.get("NUMBA_CACHE_DIR"):
            yield Path(chosen, self.name)
            return
        if self.source.is_file():
            yield self.source.parent / "__pycache__" / self.name
        from platformdirs import user_cache_path

        yield user_cache_path("slang", appauthor=False) / "kernels" / self.name

    def load(self) -> Callable[..., Any] | None:
        for path in self._paths():
            if body := read_code(path, self.stamp):
                return _linked(pickle.loads(body), self.function)
        return None

    def save(self, compiled: Any) -> None:
        """Save what numba has compiled. If that fails this run goes on, and the next compiles again."""
        if (body := _packed(compiled)) is None:
            return
        for path in self._paths():
            if write_code(path, body, self.stamp):
                return


def _packed(compiled: Any) -> bytes | None:
    """Return a compiled kernel as bytes, or None if it needs something that only numba's process has."""
    from numba.core.compiler_lock import global_compiler_lock
    from numba.core.intrinsics import INTR_MATH
    from numba.core.serialize import dumps

    # This takes the lock `importing`, whose holder may be waiting for numba's lock. So it must come first.
    known = _symbols().keys() | INTR_MATH
    with global_compiler_lock:
        library, module = compiled.library, compiled.library._final_module
        needed = {each.name for each in (*module.functions, *module.global_variables) if each.is_declaration}
        unknown = needed - known
        if any(not name.startswith("llvm.") and not hasattr(ctypes.pythonapi, name) for name in unknown):
            return None
        if library.has_dynamic_globals or compiled.reload_init:
            return None
        environments = [compiled.environment, *compiled._find_referenced_environments()]
        constants = {each.env_name: list(each.consts) for each in environments}
        object_file = library.serialize_using_object_code()[2][0]
    entry, environment = compiled.fndesc.llvm_cpython_wrapper_name, compiled.environment.env_name
    return dumps(_Code(object_file, entry, environment, constants, frozenset(needed | INTR_MATH)))


def _linked(code: _Code, function: Any) -> Callable[..., Any]:
    """Link machine code into this process, and return the Python function that enters it."""
    with importing:
        llvm, functions = _llvm(), _c_module("_dynfunc")
        addresses = _c_module("_helperlib").c_helpers | _symbols()
        for name in code.symbols & addresses.keys():
            if not llvm.address_of_symbol(name):
                llvm.add_symbol(name, addresses[name])
        machine = llvm.Target.from_triple(llvm.get_process_triple()).create_target_machine(jit=True)
        engine = llvm.create_mcjit_compiler(llvm.parse_assembly(""), machine)
        engine.add_object_file(llvm.ObjectFileRef.from_data(code.object_file))
        engine.finalize_object()
        environments = {name: functions.Environment(function.__globals__) for name in code.constants}
        for name, environment in environments.items():
            environment.consts[:] = code.constants[name]
            if address := engine.get_global_value_address(name):
                ctypes.c_void_p.from_address(address).value = id(environment)
        # An array that the code returns is freed by that code, so it is never unloaded.
        _LOADED.append((engine, environments))
        address, environment = engine.get_function_address(code.entry), environments[code.environment]
        return functions.make_function(builtins, function.__name__, "", address, environment, ())


_LOADED: list[Any] = []


@functools.cache
def _llvm() -> Any:
    with importing:
        import llvmlite.binding as llvm

    llvm.initialize_native_target()
    llvm.initialize_native_asmprinter()
    return llvm


@functools.cache
def _platform() -> tuple[Any, ...]:
    """Return all that machine code depends on, besides its source and signature."""
    llvm = _llvm()
    settings = sorted(each for each in os.environ.items() if each[0].startswith("NUMBA_"))
    numba_version = (_numba_folder() / "_version.py").read_text("utf-8")
    versions = sys.implementation.cache_tag, numba_version, llvm.llvm_version_info
    processor = llvm.get_process_triple(), llvm.get_host_cpu_name(), llvm.get_host_cpu_features().flatten()
    return *versions, *processor, settings


@functools.cache
def _numba_folder() -> Path:
    spec: Any = importlib.util.find_spec("numba")
    return Path(spec.origin).parent


@functools.cache
def _c_module(name: str) -> Any:
    """Load one of numba's C modules, without running the Python of its packages."""
    full = f"numba.{name}"
    with importing:
        if full in sys.modules:
            return sys.modules[full]
        folder = _numba_folder().joinpath(*name.split(".")[:-1])
        spec: Any = importlib.machinery.PathFinder.find_spec(full, [str(folder)])
        module = importlib.util.module_from_spec(spec)
        spec.loader.exec_module(module)
        sys.modules.pop(full, None)  # A later import of numba must bind it to its package.
    return module


@ctypes.PYFUNCTYPE(ctypes.py_object, ctypes.c_void_p, ctypes.c_int, ctypes.c_void_p)
@functools.cache
def _constant_at(address: int, size: int, digest: int) -> Any:
    """Return a Python object that is compiled into a kernel, such as the class of an error that it raises."""
    return pickle.loads(ctypes.string_at(address, size))


@functools.cache
def _symbols() -> dict[str, int]:
    """Return the addresses that compiled code may use, under the names that numba gives them."""
    runtime, helpers = _c_module("core.runtime._nrt_python"), _c_module("_helperlib").c_helpers
    runtime.memsys_use_cpython_allocator()
    errors = (
        each for each in vars(builtins).values() if isinstance(each, type) and issubclass(each, BaseException)
    )
    return {
        **{f"numba_{name}": at for name, at in (helpers | _c_module("_dynfunc").c_helpers).items()},
        **{name if name.startswith("_") else f"NRT_{name}": at for name, at in runtime.c_helpers.items()},
        **{f"PyExc_{each.__name__}": id(each) for each in errors},
        "_Py_NoneStruct": id(None),
        "numba_unpickle": ctypes.cast(_constant_at, ctypes.c_void_p).value or 0,
    }
