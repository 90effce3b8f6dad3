"""The built-ins of a family: its distribution, density, probability, quantile and random draws."""

import operator
from collections.abc import Callable, Sequence
from math import inf, isfinite
from typing import Any

import numpy as np

from revlite.errors import RevError
from revlite.graph.call import Call, value_of
from revlite.graph.law import Law
from revlite.graph.types import BOOL, INTEGER, NATURAL, PROBABILITY, REAL, REAL_POS, Type
from revlite.jit.scalar import exp
from revlite.language.declare import Builtin
from revlite.language.signature import REQUIRED, Parameter, Takes
from revlite.language.workspace import Workspace
from revlite.library.distributions.checks import check_limit, check_numbers
from revlite.library.distributions.family import Family, Field, Member

LOG = Parameter("log", (BOOL,), True)
LOWER_TAIL = Parameter("lowerTail", (BOOL,), True)
COUNT = Parameter("n", (NATURAL,), 1)


def builtins_of(family: Family, doc: str, example: str, spellings: str) -> list[Builtin]:
    stems = sorted([name[2].lower() + name[3:] for name in family.names] + spellings.split(), key=len)
    described = "\n\n".join(_described(field) for field in family.fields)
    pairs = zip(family.fields, family.test_points[0], strict=True) if family.test_points else ()
    sample = ", ".join(f"{field.label}={np.asarray(value).tolist()}" for field, value in pairs)
    x = "1" if family.is_whole else "0.5"

    def derived(letter: str, make: Callable[[Family, str], dict[str, Any]], first: str, text: str) -> Builtin:
        name = letter + stems[0]
        return Builtin(
            tuple(letter + stem for stem in stems),
            example=f"{name}({first}, {sample})" if family.test_points else "",
            doc=f"{text.format(family.names[0])} Any argument may be a vector.",
            **make(family, name),
        )

    return [
        Builtin(tuple(family.names), example=example, doc=f"{doc}\n\n{described}", **_distribution(family)),
        derived("d", _density, x, "The log density of `{}` at `x`; with `log=FALSE`, the density itself."),
        derived("p", _probability, x, "The probability that `{}` is at most `x`; with `lowerTail=FALSE`, above it."),
        derived(
            "q", _quantile, "0.9", "The value of `{}` with a probability up to it, or with `lowerTail=FALSE` above."
        ),
        derived("r", _draws, "5", "A vector of `n` independent draws from `{}`."),
    ]


def _described(field: Field) -> str:
    other = f" Or give `{field.reciprocal}`, which is one over it." if field.reciprocal else ""
    return f"`{field.label}`: {field.doc}{other}"


def _distribution(family: Family) -> dict[str, Any]:
    def body(*arguments: Any) -> Law[Any]:
        return _member(family, family.names[0], arguments)

    vars(body)["family"] = family  # so that a walk of the registry finds it
    return {"role": "distribution", "body": body, "signature": lambda: _parameters(family, maps=False)}


def _density(family: Family, name: str) -> dict[str, Any]:
    def formula(law: Member, x: Any, log: bool) -> Call[float]:
        return law.density(x) if log else Call(exp, law.density(x))

    def directly(x: float, log: bool, *parameters: float) -> float:
        ln_density: float = family.density(operator.call, x, *parameters)
        return ln_density if log else exp(ln_density)

    x = _mapped("x", INTEGER if family.is_whole else REAL)
    return _staged(family, name, x, LOG, formula, directly, lambda _: REAL)


def _probability(family: Family, name: str) -> dict[str, Any]:
    return _staged(family, name, _mapped("x", REAL, "q"), LOWER_TAIL, Member.cdf, family.cdf, lambda _: PROBABILITY)


def _quantile(family: Family, name: str) -> dict[str, Any]:
    def result(types: Sequence[Any]) -> Type:
        kind = family.type_given(types)
        is_endless = family.is_whole and (not family.test_points or inf in family.support(*family.test_points[0]))
        return (kind.widens_to or REAL_POS) if is_endless else kind  # only a real number can be infinite

    label = "mass" if any(field.label == "p" for field in family.fields) else "p"
    return _staged(family, name, _mapped(label, PROBABILITY), LOWER_TAIL, Member.quantile, family.quantile, result)


def _staged(
    family: Family,
    name: str,
    first: Parameter,
    flag: Parameter,
    formula: Callable[[Member, Any, bool], Call[float]],
    directly: Callable[..., float] | None,
    result_given: Callable[[Sequence[Any]], Type],
) -> dict[str, Any]:
    """A function of a `first` argument, the parameters and a flag: as a `formula`, or `directly` for single numbers."""
    count = len(family.fields)

    def body(x: Any, *rest: Any) -> Call[Any]:
        check_numbers(name, first.label, x, may_be_infinite=True)
        return formula(_member(family, name, rest[:count] + rest[count + 1 :]), x, rest[count])

    def shortcut(x: float, *rest: Any) -> float | None:
        values = family.plain_values(rest[:count] + rest[count + 1 :])
        return directly(x, bool(rest[count]), *values) if directly and values and isfinite(x) else None

    def result(x: Type, *rest: Type | None) -> Type:
        kind = result_given(_element_types(family, rest))
        scalars = [each for field, each in zip(family.fields, rest, strict=False) if not field.is_vector]
        return kind.vector if any(each and each.element for each in (x, *scalars, *rest[count:])) else kind

    def signature() -> list[Parameter]:
        return [first, *_parameters(family, flag)]

    return {"body": body, "shortcut": shortcut, "result": result, "signature": signature}


def _draws(family: Family, name: str) -> dict[str, Any]:
    draw = family.draw

    def body(workspace: Workspace, count: int, *arguments: Any) -> Any:
        values = [value_of(each) for each in family.settle(name, arguments)]
        _check_draws(family, name, count, values)
        try:
            return Member(family, values).draws(workspace.rng, count)
        except ValueError as error:
            raise RevError(f"{name} cannot draw with parameters this extreme: {error}.") from None

    def shortcut(workspace: Workspace, count: int, *arguments: Any) -> list[float] | None:
        """One draw is the step of many a hand-written sampler."""
        values = family.plain_values(arguments)
        try:
            return [draw(workspace.rng, *values)] if count == 1 and draw and values else None
        except ValueError:
            return None

    return {
        "role": "procedure",
        "body": body,
        "shortcut": shortcut,
        "result": lambda _, *types: family.type_given(_element_types(family, types)).vector,
        "signature": lambda: (COUNT, *_parameters(family, takes="value")),
    }


def _check_draws(family: Family, name: str, count: int, values: Sequence[Any]) -> None:
    check_limit(name, "values", count)
    family.check(name, values, may_be_equal=family.draw is not None)
    for field, value in zip(family.fields, values, strict=True):
        if not field.is_vector and np.ndim(value) and len(value) != count:
            raise RevError(f"{name}: '{field.label}' has {len(value)} elements, but needs one for each of n={count}.")


def _member(family: Family, name: str, arguments: Sequence[Any]) -> Member:
    parameters = family.settle(name, arguments)
    family.check(name, parameters)
    return Member(family, parameters)


def _element_types(family: Family, types: Sequence[Type | None]) -> list[Any]:
    """What is known of each parameter from a call's types alone: its type, or else its default."""
    pairs = zip(family.fields, types, strict=False)
    return [(kind.element or kind) if kind else field.default for field, kind in pairs]


def _mapped(label: str, kind: Type, *aliases: str) -> Parameter:
    return Parameter(label, (kind, kind.vector), takes="node", aliases=aliases)


def _parameters(family: Family, *flags: Parameter, takes: Takes = "node", maps: bool = True) -> list[Parameter]:
    """A reciprocal comes last, so that no argument reaches it without its label."""
    own, reciprocals = [], []
    for field in family.fields:
        types = (field.type, field.type.vector) if maps and not field.is_vector else (field.type,)
        default = None if field.reciprocal else REQUIRED if field.default is None else field.default
        own.append(Parameter(field.label, types, default, takes, (field.alias,) if field.alias else ()))
        if field.reciprocal:
            reciprocals.append(Parameter(field.reciprocal, types, None, takes))
    return [*own, *flags, *reciprocals]
