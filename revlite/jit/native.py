"""Functions whose compiled form is not their Python body. Numba is imported only when one is compiled."""

from collections.abc import Callable
from typing import Any, TypeVar

from revlite.jit.kinds import Kernel
from revlite.jit.loader import SPECIAL_PREFIX, link_symbols

F = TypeVar("F", bound=Kernel)


def native(install: Callable[[Kernel], object]) -> Callable[[F], F]:
    """Before the function is first compiled, `install(function)` runs and teaches it to Numba."""

    def mark(function: F) -> F:
        vars(function)["install"] = install
        return function

    return mark


def llvm(result: str | Callable[..., Any], emit: Callable[..., Any]) -> Callable[[F], F]:
    """Compile the function to what `emit(context, builder, signature, arguments)` builds.

    `result` names a member of `numba.types`, or makes the result's type from the arguments' types.
    """

    def install(function: Kernel) -> None:
        from numba import types
        from numba.core.typing.templates import AbstractTemplate, infer_global
        from numba.extending import lower_builtin

        def generic(_: Any, arguments: Any, __: Any) -> Any:
            given = [types.unliteral(argument) for argument in arguments]
            return (getattr(types, result) if isinstance(result, str) else result(*given))(*given)

        template = type(function.__name__, (AbstractTemplate,), {"key": function, "generic": generic})
        infer_global(function, types.Function(template))
        lower_builtin(function, types.VarArg(types.Any))(emit)

    return native(install)


def c_function(symbol: str) -> Callable[[F], F]:
    """Compile the function to a call of `symbol`, a C function from doubles to a double."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        from llvmlite import ir
        from numba.core import cgutils, types

        link_symbols([symbol])
        values = [context.cast(builder, *pair, types.float64) for pair in zip(arguments, signature.args, strict=True)]
        flags = [ir.IntType(32)(0)] * symbol.startswith(SPECIAL_PREFIX)  # Cython's hidden last argument
        kind = ir.FunctionType(ir.DoubleType(), [value.type for value in values + flags])
        return builder.call(cgutils.get_or_insert_function(builder.module, kind, symbol), values + flags)

    return llvm("float64", emit)


def special(name: str, arity: int) -> Callable[..., float]:
    """The real function `scipy.special.<name>`, for Python and for kernels."""

    @c_function(f"{SPECIAL_PREFIX}{name}.{arity}")
    def function(*arguments: float) -> float:
        from scipy.special import cython_special

        return float(getattr(cython_special, name)(*map(float, arguments)))

    return function
