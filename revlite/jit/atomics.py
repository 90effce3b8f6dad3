"""Words of an integer array that threads share, and calls of C functions such as locks. These run only compiled."""

from typing import Any

from revlite.jit.native import llvm


def _word(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    return builder.gep(context.make_array(signature.args[0])(context, builder, values[0]).data, [values[1]])


def _emit_read(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    return builder.load_atomic(_word(context, builder, signature, values), "acquire", 8)


def _emit_write(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    builder.store_atomic(values[2], _word(context, builder, signature, values), "release", 8)
    return context.get_dummy_value()


def _emit_replace(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    return builder.extract_value(builder.cmpxchg(_word(context, builder, signature, values), *values[2:], "seq_cst"), 1)


def _emit_call(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    from llvmlite import ir

    kind = ir.FunctionType(ir.VoidType(), [value.type for value in values[1:]])
    builder.call(builder.inttoptr(values[0], kind.as_pointer()), values[1:])
    return context.get_dummy_value()


@llvm("int64", _emit_read)
def read(line: Any, at: int) -> int:
    """What the thread that wrote this word did before is then seen too."""
    raise NotImplementedError


@llvm("none", _emit_write)
def write(line: Any, at: int, value: int) -> None:
    raise NotImplementedError


@llvm("boolean", _emit_replace)
def replace(line: Any, at: int, old: int, new: int) -> bool:
    """Write `new` if the word is `old`, in one step. Whether it was."""
    raise NotImplementedError


@llvm("none", _emit_call)
def call_c(function: int, *words: int) -> None:
    """Call the C function at an address."""
    raise NotImplementedError
