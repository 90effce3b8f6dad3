"""Explicit vectors of doubles. LLVM splits one of any width to fit AVX2, AVX-512 or NEON. These run only compiled.

In arithmetic, a number or a narrower vector is repeated to fit the widest operand.
"""

import functools
import operator
from collections.abc import Callable
from typing import Any, TypeAlias

from revlite.jit.kinds import Kernel
from revlite.jit.native import llvm

Lanes: TypeAlias = Any

_BIAS = 1023
_MANTISSA_BITS = 52
_WHOLE = float(2**_MANTISSA_BITS)  # added to a small whole number, it leaves that number in the low bits


@functools.cache
def _lanes_class() -> Any:
    """Numba's type for a vector, with its operators."""
    from llvmlite import ir
    from numba import types
    from numba.core.typing.templates import AbstractTemplate, infer_global
    from numba.extending import lower_builtin, models, register_model

    def name(self: Any, width: int) -> None:
        self.width = width
        types.Type.__init__(self, f"Lanes{width}")

    def model(self: Any, manager: Any, kind: Any) -> None:
        models.PrimitiveModel.__init__(self, manager, kind, ir.VectorType(ir.DoubleType(), kind.width))

    def generic(_: Any, given: Any, __: Any) -> Any:
        return _widest(*given)(*given) if any(isinstance(kind, lanes) for kind in given) else None

    lanes = type("Lanes", (types.Type,), {"__init__": name})
    register_model(lanes)(type("LanesModel", (models.PrimitiveModel,), {"__init__": model}))
    for operation, instruction in (("add", "fadd"), ("sub", "fsub"), ("mul", "fmul"), ("truediv", "fdiv")):
        key = getattr(operator, operation)
        infer_global(key)(type(operation, (AbstractTemplate,), {"key": key, "generic": generic}))
        for operands in ((lanes, lanes), (lanes, types.Float), (types.Float, lanes)):
            lower_builtin(key, *operands)(_fitted(functools.partial(_instruction, instruction)))
    return lanes


def _widest(*kinds: Any) -> Any:
    return max(kinds, key=lambda kind: getattr(kind, "width", 0))


def _instruction(name: str, builder: Any, *values: Any) -> Any:
    return getattr(builder, name)(*values)


def _pick(builder: Any, value: Any, places: list[int]) -> Any:
    from llvmlite import ir

    return builder.shuffle_vector(value, value, ir.VectorType(ir.IntType(32), len(places))(places))


def _repeat(builder: Any, value: Any, width: int) -> Any:
    from llvmlite import ir

    if not isinstance(value.type, ir.VectorType):
        value = builder.insert_element(ir.VectorType(value.type, 1)(None), value, ir.IntType(32)(0))
    return _pick(builder, value, [at % value.type.count for at in range(width)])


def _fitted(emit: Callable[..., Any]) -> Callable[..., Any]:
    """Lowers to `emit(builder, *operands)`, with all operands as wide as the result."""
    return lambda _, builder, signature, values: emit(
        builder, *(_repeat(builder, value, signature.return_type.width) for value in values)
    )


def _fma(builder: Any, *values: Any) -> Any:
    from llvmlite import ir
    from numba.core.cgutils import get_or_insert_function

    kind = values[0].type
    signature = ir.FunctionType(kind, [kind] * 3)
    return builder.call(get_or_insert_function(builder.module, signature, f"llvm.fmuladd.v{kind.count}f64"), values)


def _maximum(builder: Any, a: Any, b: Any) -> Any:
    return builder.select(builder.fcmp_ordered(">", a, b), a, b)


def _words(value: Any, each: int) -> Any:
    from llvmlite import ir

    return ir.VectorType(ir.IntType(64), value.type.count)([each] * value.type.count)


def _exponent(builder: Any, x: Any) -> Any:
    shift = _words(x, _MANTISSA_BITS)
    field = builder.lshr(builder.bitcast(x, shift.type), shift)
    whole = builder.or_(field, _words(x, (_BIAS + _MANTISSA_BITS) << _MANTISSA_BITS))
    return builder.fsub(builder.bitcast(whole, x.type), x.type([_WHOLE + _BIAS] * x.type.count))


def _mantissa(builder: Any, x: Any) -> Any:
    keep = _words(x, (1 << _MANTISSA_BITS) - 1)
    fraction = builder.and_(builder.bitcast(x, keep.type), keep)
    return builder.bitcast(builder.or_(fraction, _words(x, _BIAS << _MANTISSA_BITS)), x.type)


def _power_of_two(builder: Any, n: Any) -> Any:
    shift = _words(n, _MANTISSA_BITS)
    whole = builder.fadd(n, n.type([_WHOLE + _BIAS] * n.type.count))
    return builder.bitcast(builder.shl(builder.bitcast(whole, shift.type), shift), n.type)


def _bitwise(emit: Callable[..., Any]) -> Callable[..., Any]:
    return _fitted(
        lambda builder, *xs: builder.bitcast(emit(builder, *(_as_words(builder, x) for x in xs)), xs[0].type)
    )


def _as_words(builder: Any, x: Any) -> Any:
    return builder.bitcast(x, _words(x, 0).type)


def _count_bits(_: Any, builder: Any, __: Any, values: Any) -> Any:
    from llvmlite import ir

    bits = builder.bitcast(values[0], ir.IntType(64 * values[0].type.count))
    return builder.uitofp(builder.trunc(builder.ctpop(bits), ir.IntType(32)), ir.DoubleType())


def _block_product(_: Any, builder: Any, __: Any, values: Any) -> Any:
    matrix, x = values
    width = x.type.count
    blocks = matrix.type.count // width
    lanes = width // blocks
    total = None
    for block in range(blocks):
        column = _pick(builder, matrix, list(range(block * width, (block + 1) * width)))
        factor = _pick(builder, x, [block * lanes + at % lanes for at in range(width)])
        total = builder.fmul(column, factor) if total is None else _fma(builder, column, factor, total)
    return total


def _pointer(context: Any, builder: Any, signature: Any, values: Any, width: int) -> Any:
    from llvmlite import ir

    data = context.make_array(signature.args[0])(context, builder, values[0]).data
    element = context.get_data_type(signature.args[0].dtype)
    return builder.bitcast(builder.gep(data, [values[1]]), ir.VectorType(element, width).as_pointer())


def _load(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    value = builder.load(_pointer(context, builder, signature, values, signature.return_type.width), align=4)
    return builder.fpext(value, context.get_value_type(signature.return_type))


def _store(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    pointer = _pointer(context, builder, signature, values, signature.args[2].width)
    builder.store(builder.fptrunc(values[2], pointer.type.pointee), pointer, align=4)
    return context.get_dummy_value()


def _nothing(*_: Any) -> Any:
    from numba import types

    return types.none


def _first(_: Any, builder: Any, __: Any, values: Any) -> Any:
    from llvmlite import ir

    return builder.extract_element(values[0], ir.IntType(32)(0))


def _number(*_: Any) -> Any:
    from numba import types

    return types.float64


def _compiled_only(result: Callable[..., Any], emit: Callable[..., Any], *identity: object) -> Kernel:
    def function(*_: Any) -> Any:
        raise NotImplementedError(identity)  # the closure also tells the cache one function from another

    return llvm(result, emit)(function)


# store(array, at, x) writes x from the flat position `at` of a float64 or float32 array.
store = _compiled_only(_nothing, _store, "store")
# fma(a, b, c) is a * b + c.
fma = _compiled_only(_widest, _fitted(_fma), "fma")
# maximum(a, b) is b where a is NaN.
maximum = _compiled_only(_widest, _fitted(_maximum), "maximum")
# exponent(x) is floor(log2(x)) for positive normal numbers, and -1023 for smaller ones.
exponent = _compiled_only(_widest, _fitted(_exponent), "exponent")
# mantissa(x) is x / 2 ** exponent(x) for positive normal numbers.
mantissa = _compiled_only(_widest, _fitted(_mantissa), "mantissa")
# power_of_two(n) is 2 ** n for whole n from -1022 to 1023, and 0 for -1023.
power_of_two = _compiled_only(_widest, _fitted(_power_of_two), "power_of_two")
# block_product(matrix, x) multiplies several small matrices by as many vectors, one in each lane:
# x is laid out as [row][lane], and the matrix as [column][row][lane].
block_product = _compiled_only(lambda _, x: x, _block_product, "block_product")
# first(x) is the number in the first lane.
first = _compiled_only(_number, _first, "first")
# These take the lanes as rows of bits: a & b, a | b, a & ~b, and how many are set.
both = _compiled_only(_widest, _bitwise(lambda builder, a, b: builder.and_(a, b)), "both")
either = _compiled_only(_widest, _bitwise(lambda builder, a, b: builder.or_(a, b)), "either")
unless = _compiled_only(_widest, _bitwise(lambda builder, a, b: builder.and_(a, builder.not_(b))), "unless")
count_bits = _compiled_only(_number, _count_bits, "count_bits")


def _of_width(width: int) -> Callable[..., Any]:
    return lambda *_: _lanes_class()(width)


@functools.cache
def loader(width: int) -> Kernel:
    """`load(array, at)`, which reads `width` numbers from the flat position `at`."""
    return _compiled_only(_of_width(width), _load, "load", width)


@functools.cache
def repeater(width: int) -> Kernel:
    """`repeat(x)`, which fills `width` lanes with a number or a narrower vector."""
    return _compiled_only(_of_width(width), _fitted(lambda _, x: x), "repeat", width)


@functools.cache
def folder(width: int, largest: bool = False) -> Kernel:
    """`fold(x)`: the sum, or the largest, of the pieces of x that are `width` lanes wide, in a fixed order."""

    def emit(_: Any, builder: Any, __: Any, values: Any) -> Any:
        combine = functools.partial(_maximum, builder) if largest else builder.fadd
        (x,) = values
        while (count := x.type.count) > width:
            pieces = next(n for n in range(2, count + 1) if count // width % n == 0)
            size = count // pieces
            parts = (_pick(builder, x, list(range(at, at + size))) for at in range(0, count, size))
            x = functools.reduce(combine, parts)
        return x

    return _compiled_only(_of_width(width), emit, "fold", width, largest)


@functools.cache
def neighbour_adder(width: int) -> Kernel:
    """`add(x)`: the sums of `width` equal runs of lanes, whose length is a power of two."""

    def emit(_: Any, builder: Any, __: Any, values: Any) -> Any:
        (x,) = values
        while (count := x.type.count) > width:
            x = builder.fadd(*(_pick(builder, x, list(range(start, count, 2))) for start in (0, 1)))
        return x

    return _compiled_only(_of_width(width), emit, "add neighbours", width)
