"""Loads object code into this process. LLVM alone does that, so a warm start never imports Numba."""

import ctypes
import functools
from typing import Any, NamedTuple

SPECIAL_PREFIX = "scipy_special."


class ObjectCode(NamedTuple):
    code: bytes
    needs: list[str]  # the outside symbols that it calls


@functools.cache
def processor() -> tuple[str, str, str]:
    """This machine's target triple, processor name and features."""
    import llvmlite.binding as llvm

    llvm.initialize_native_target()
    llvm.initialize_native_asmprinter()
    return llvm.get_process_triple(), llvm.get_host_cpu_name(), llvm.get_host_cpu_features().flatten()


def target_machine() -> Any:
    import llvmlite.binding as llvm

    triple, cpu, features = processor()
    target = llvm.Target.from_triple(triple)
    return target.create_target_machine(cpu, features, opt=3, codemodel="jitdefault", jit=True)


@functools.cache
def _engine() -> Any:
    import llvmlite.binding as llvm

    return llvm.create_mcjit_compiler(llvm.parse_assembly(""), target_machine())


def load(code: ObjectCode, symbol: str) -> int:
    """The address of `symbol` in `code`."""
    import llvmlite.binding as llvm

    engine = _engine()
    link_symbols(code.needs)
    engine.add_object_file(llvm.ObjectFileRef.from_data(code.code))
    engine.finalize_object()
    return int(engine.get_function_address(symbol))


def link_symbols(symbols: list[str]) -> None:
    """Tell LLVM where `symbols` are. It finds the C library by itself."""
    import llvmlite.binding as llvm

    for symbol in symbols:
        if symbol.startswith(SPECIAL_PREFIX):
            llvm.add_symbol(symbol, _special_address(symbol))
        elif not llvm.address_of_symbol(symbol):
            _link_numba()


@functools.cache
def _link_numba() -> None:
    """Numba's helpers and its allocator."""
    from numba.core.registry import cpu_target
    from numba.core.runtime import rtsys

    rtsys.initialize(cpu_target.target_context)


def _special_address(symbol: str) -> int:
    """Where the all-double variant of a `special` function is in this process."""
    from scipy.special import cython_special

    name, arity = symbol.removeprefix(SPECIAL_PREFIX).split(".")
    wanted = f"double ({'double, ' * int(arity)}int __pyx_skip_dispatch)"
    capsule = next(
        capsule
        for key, capsule in vars(cython_special)["__pyx_capi__"].items()
        if key.removeprefix("__pyx_fuse_").lstrip("0123456789_") == name and f'"{wanted}"' in repr(capsule)
    )
    open_capsule = ctypes.PYFUNCTYPE(ctypes.c_void_p, ctypes.py_object, ctypes.c_char_p)
    return int(open_capsule(("PyCapsule_GetPointer", ctypes.pythonapi))(capsule, wanted.encode()))
