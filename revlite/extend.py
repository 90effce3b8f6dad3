"""All that is needed to declare a function or distribution as the built-ins are, for `Workspace.declare`."""

import inspect
from collections.abc import Callable
from typing import Any, TypeVar

from revlite.graph.annotations import Bool, Integer, Natural, Probability, Real, RealPos, Reals, Simplex, String
from revlite.jit import Rng
from revlite.jit.kinds import signature_of
from revlite.jit.scalar import divide, exp, expm1, lgamma, log, log1p, power, sqrt
from revlite.language import declare as functions
from revlite.library.distributions import declare as families
from revlite.library.distributions.declare import parameter

__all__ = [
    "Bool",
    "Integer",
    "Natural",
    "Probability",
    "Real",
    "RealPos",
    "Reals",
    "Rng",
    "Simplex",
    "String",
    "divide",
    "exp",
    "expm1",
    "family",
    "function",
    "lgamma",
    "log",
    "log1p",
    "parameter",
    "power",
    "sqrt",
]

F = TypeVar("F", bound=Callable[..., Any])
C = TypeVar("C", bound=type)
# What each of a family's functions takes before the parameters.
LEADING = {"ln_density": ["x"], "cdf": ["x", "below"], "quantile": ["mass", "below"], "draw": ["rng"]}


def function(*names: str, compiled: bool = False, elementwise: bool = False, **settings: Any) -> Callable[[F], F]:
    """Declare a Rev function. With `compiled` the sampler compiles it; with `elementwise` it also maps over vectors."""
    _require_name(names[0] if names else None, '@function("softplus")')

    def declare(body: F) -> F:
        _require_annotations(body, is_compiled=compiled or elementwise)
        return functions.function(*names, compiled=compiled, elementwise=elementwise, **settings)(body)

    return declare


def family(names: str, *, draws_vectors: bool = False, **settings: Any) -> Callable[[C], C]:
    """Declare a distribution from a class with `parameter`s, `ln_density`, and `draw` or `cdf`."""
    _require_name(names, '@family("dnRayleigh")')

    def declare(declaration: C) -> C:
        _require_members(declaration)
        return families.family(names, draws_vectors=draws_vectors, **settings)(declaration)

    return declare


def _require_name(name: object, example: str) -> None:
    if not isinstance(name, str):
        raise TypeError(f"The decorator needs the name that Rev will use, as in {example}.")


def _require_members(declaration: type) -> None:
    title, parameters = declaration.__name__, list(inspect.get_annotations(declaration))
    if bare := [name for name in parameters if not callable(getattr(declaration, name, None))]:
        raise TypeError(f'In {title}, write {bare[0]}: Real = parameter("What it means.").')
    if not hasattr(declaration, "ln_density"):
        raise TypeError(f"{title} needs a function ln_density({', '.join(['x', *parameters])}).")
    for name, leading in LEADING.items():
        if body := getattr(declaration, name, None):
            wanted, given = [*leading, *parameters], inspect.signature(body).parameters
            if name == "ln_density" and hasattr(declaration, "ln_constant"):
                wanted.append("constant")
            if len(given) != len(wanted) or "self" in given:
                raise TypeError(f"{_named(body)} must take ({', '.join(wanted)}).")
            _require_annotations(body, is_compiled=True)


def _require_annotations(body: Callable[..., Any], is_compiled: bool) -> None:
    annotated = inspect.get_annotations(body)
    if bare := [name for name in inspect.signature(body).parameters if name not in annotated]:
        raise TypeError(f"{_named(body)} needs a type for '{bare[0]}', such as float.")
    if is_compiled and "return" not in annotated:
        raise TypeError(f"{_named(body)} needs a type for its result, such as -> float.")
    try:
        if is_compiled:
            signature_of(body)
    except TypeError:
        raise TypeError(f"{_named(body)} is compiled, so it can take and give only numbers and their arrays.") from None


def _named(body: Callable[..., Any]) -> str:
    return f"'{body.__name__}' ({body.__code__.co_filename}, line {body.__code__.co_firstlineno})"
