"""Wraps a kernel in the one C signature: `status = entry(rows, count)`.

A row is a run of 64-bit words: the result's address, its size in words, then the arguments (see `kinds`).
The entry point runs the kernel on each row, stores the result, and says whether any result changed.
"""

import itertools
from typing import Any

import numpy as np

from revlite.jit import memory
from revlite.jit.kernels import kernel
from revlite.jit.kinds import Array, Kernel, Kind, Record, Scalar, signature_of
from revlite.jit.memory import WORD, bits_of, load_int, store

ROW_HEADER = 2

TEMPLATE = """
def entry(rows, count):
    changed = False
    for at in range(count):
        row = rows + at * {row_bytes}
        result = function({arguments})
        out = load_int(row)
        {store}
    return CHANGED if changed else UNCHANGED
"""


@kernel(inline=True)
def put(address: int, bits: int) -> bool:
    changed = load_int(address) != bits
    store(address, bits)
    return changed


@kernel
def put_floats(address: int, values: Any) -> bool:
    changed = False
    for value in values.flat:
        changed |= put(address, bits_of(np.float64(value)))
        address += WORD
    return changed


@kernel
def put_ints(address: int, values: Any) -> bool:
    changed = False
    for value in values.flat:
        changed |= put(address, int(value))
        address += WORD
    return changed


def entry_source(function: Kernel) -> tuple[str, dict[str, Any]]:
    """The source of the entry point, and the names that it needs besides Numba's `carray`."""
    signature = signature_of(function)
    names = {**vars(memory), "np": np, "put": put, "put_floats": put_floats, "put_ints": put_ints}
    words = itertools.count(ROW_HEADER)

    def word() -> str:
        return f"load_int(row + {next(words) * WORD})"

    def read(kind: Kind) -> str:
        if isinstance(kind, Scalar):
            return f"{kind.type.__name__}(load_float({word()}))"
        if isinstance(kind, Array):
            data, shape = word(), "".join(f"{word()}, " for _ in range(kind.dims))
            return f"carray(pointer({data}), ({shape}), np.{kind.dtype.type.__name__})"
        if isinstance(kind, Record):
            name = f"record_{len(names)}"
            names[name] = kind.type
            return f"{name}({', '.join(map(read, kind.fields))})"
        return word() if kind == "address" else f"generator_at({word()}, {word()}, {word()}, {word()})"

    arguments = ", ".join(map(read, signature.parameters))
    lines = "\n        ".join(_storing(signature.result))
    source = TEMPLATE.format(row_bytes=next(words) * WORD, arguments=arguments, store=lines)
    return source, names | {"function": function}


def _storing(result: Kind | None) -> list[str]:
    """A bare number or array is stored as floats; the arrays of a record keep their own type, one after another."""
    if result is None:
        return ["changed = True"]
    if isinstance(result, Scalar):
        return ["changed |= put(out, bits_of(np.float64(result)))"]
    parts = {"result": "put_floats"}
    if isinstance(result, Record):
        whole = [isinstance(field, Array) and field.dtype == np.int64 for field in result.fields]
        parts = {f"result[{at}]": "put_ints" if is_whole else "put_floats" for at, is_whole in enumerate(whole)}
    size = " + ".join(f"{part}.size" for part in parts)
    lines = [f"if {size} != load_int(row + WORD): return RESIZED"]
    return lines + [f"changed |= {write}(out, {part}); out += WORD * {part}.size" for part, write in parts.items()]
