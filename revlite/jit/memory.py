"""Reading, writing and calling by address. These run only compiled."""

from typing import Any, NamedTuple

from revlite.jit.kernels import kernel
from revlite.jit.kinds import Address
from revlite.jit.native import llvm

WORD = 8

# What an entry point returns. Numba gives 0 when a kernel raises.
RAISED, UNCHANGED, CHANGED, RESIZED = range(4)


def _at(builder: Any, address: Any, kind: Any) -> Any:
    return builder.inttoptr(address, kind.as_pointer())


def _load(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    return builder.load(_at(builder, arguments[0], context.get_value_type(signature.return_type)))


def _store(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    builder.store(arguments[1], _at(builder, arguments[0], arguments[1].type))
    return context.get_dummy_value()


def _convert(instruction: str) -> Any:
    return lambda context, builder, signature, arguments: getattr(builder, instruction)(
        arguments[0], context.get_value_type(signature.return_type)
    )


def _call(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    from llvmlite import ir

    word = ir.IntType(64)
    return builder.call(_at(builder, arguments[0], ir.FunctionType(word, [word, word])), arguments[1:])


def _generator_type(*_: Any) -> Any:
    import numba
    import numpy as np

    return numba.typeof(np.random.default_rng())


def _generator(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    from numba import types

    bits = context.make_helper(builder, types.NumPyRandomBitGeneratorType("bit_generator"))
    bits.state, bits.fnptr_next_uint64, bits.fnptr_next_uint32, bits.fnptr_next_double = arguments
    generator = context.make_helper(builder, signature.return_type)
    generator.bit_generator = bits._getvalue()
    return generator._getvalue()


@llvm("int64", _load)
def load_int(address: int) -> int:
    raise NotImplementedError


@llvm("float64", _load)
def load_float(address: int) -> float:
    raise NotImplementedError


@llvm("none", _store)
def store(address: int, value: float) -> None:
    raise NotImplementedError


@llvm("int64", _convert("bitcast"))
def bits_of(value: float) -> int:
    raise NotImplementedError


@llvm("voidptr", _convert("inttoptr"))
def pointer(address: int) -> Any:
    raise NotImplementedError


@llvm(_generator_type, _generator)
def generator_at(state: int, next_uint64: int, next_uint32: int, next_double: int) -> Any:
    raise NotImplementedError


@llvm("int64", _call)
def call(entry: int, rows: int, count: int) -> int:
    """Run the entry point at `entry` over `count` rows."""
    raise NotImplementedError


class Task(NamedTuple):
    """A separately compiled kernel with its arguments. Pass a `Bound` for it."""

    entry: Address
    row: Address


@kernel(inline=True)
def invoke(task: Task) -> float:
    """Run a task, and give its result."""
    call(task.entry, task.row, 1)
    return load_float(load_int(task.row))
