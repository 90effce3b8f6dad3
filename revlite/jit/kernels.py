"""Marks functions for the compiler, and finds all that a kernel reaches."""

import functools
import hashlib
import sys
import types
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, TypeVar, overload

import numpy as np

from revlite.jit.kinds import Kernel

F = TypeVar("F", bound=Kernel)
LIBRARIES = {"numpy", "numba", "scipy", *sys.stdlib_module_names}


@overload
def kernel(function: F, /) -> F: ...
@overload
def kernel(**options: Any) -> Callable[[F], F]: ...
def kernel(function: Kernel | None = None, /, *, inline: bool = False, **options: Any) -> Any:
    """Mark a function as one that compiles. It stays plain Python. Other `options` go to Numba."""

    def mark(function: F) -> F:
        vars(function)["jit_options"] = {"forceinline": inline, **options}
        return function

    return mark(function) if function else mark


def reach(root: Kernel) -> tuple[list[Kernel], str]:
    """The functions that compiling `root` involves, and a digest that changes when any of them does."""
    found, digest = [root], hashlib.sha256()
    for function in found:
        digest.update(repr(vars(function).get("jit_options")).encode())
        if install := vars(function).get("install"):
            digest.update(_source_of(function.__module__) + _source_of(install.__module__))
        for part in _parts(function):
            if isinstance(part, types.FunctionType):
                digest.update(part.__qualname__.encode())
                if part not in found and not _is_library(part.__module__):
                    found.append(part)
            elif isinstance(part, np.ndarray):
                digest.update(part.tobytes())
            elif isinstance(part, int | float | str | bytes | tuple | np.generic | None):
                digest.update(repr(part).encode())
            else:
                digest.update(repr((getattr(part, "__name__", ""), getattr(part, "_fields", ""))).encode())
    return found, digest.hexdigest()


def _parts(function: Kernel) -> Iterator[Any]:
    """A function's bytecode and constants, and the values of the outer names that it uses."""
    yield function.__defaults__
    yield from (cell.cell_contents for cell in function.__closure__ or ())
    if "install" in vars(function):
        return
    for code in _codes(function.__code__):
        yield from (code.co_code, code.co_names, *code.co_consts)
        for value in (function.__globals__.get(name) for name in code.co_names):
            yield value
            if isinstance(value, types.ModuleType) and not _is_library(value.__name__):
                yield from (vars(value).get(name) for name in code.co_names)
            elif isinstance(source := getattr(value, "py_func", None), types.FunctionType):  # of a user's @njit
                yield source


def _is_library(module: str | None) -> bool:
    """Whether Numba knows the module's functions by itself, if at all."""
    return (module or "").partition(".")[0] in LIBRARIES


def _codes(code: types.CodeType) -> Iterator[types.CodeType]:
    yield code
    for constant in code.co_consts:
        if isinstance(constant, types.CodeType):
            yield from _codes(constant)


@functools.cache
def _source_of(module: str) -> bytes:
    """A native function's bytecode says nothing of its machine code, so the whole of its modules counts."""
    return Path(sys.modules[module].__file__ or "").read_bytes()
