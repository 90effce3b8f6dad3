"""A family of distributions of one number, and the law that it becomes when its parameters are given."""

import functools
import inspect
import operator
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from math import isfinite, isinf
from typing import Any, NamedTuple, TypeVar, cast

import numpy as np

from revlite.errors import RevError
from revlite.graph.call import RNG, Call, common_length, value_of
from revlite.graph.types import INTEGER, Type
from revlite.jit import Rng, kernel
from revlite.jit.kinds import Kernel
from revlite.jit.scalar import divide
from revlite.library.distributions.checks import check_numbers
from revlite.library.distributions.laws import Univariate, call_text, is_fixed, type_between

T = TypeVar("T")
RELATIONS = {"<": operator.lt, "<=": operator.le, ">": operator.gt}


@dataclass
class Field:
    """A parameter of a family. `reciprocal` labels an argument that may be given in its place, as one over it."""

    label: str
    type: Type
    doc: str
    default: float | None
    alias: str | None
    reciprocal: str | None

    @property
    def is_vector(self) -> bool:
        return self.type.element is not None


class Condition(NamedTuple):
    """Such as "lower < upper" or "sd > 0": the parameter at `left`, against the one at `right` or else `limit`."""

    text: str
    holds: Callable[[Any, Any], Any]
    left: int
    right: int | None
    limit: float

    @classmethod
    def read(cls, text: str, labels: list[str]) -> "Condition":
        left, relation, right = text.split()
        other = (labels.index(right), 0.0) if right in labels else (None, float(right))
        return cls(text, RELATIONS[relation], labels.index(left), *other)


@dataclass(eq=False)
class Family:
    names: list[str]
    fields: list[Field]
    conditions: list[Condition]
    value_type: Type | None  # None for real numbers, whose type follows from the support
    support: Callable[..., tuple[Any, Any]]
    moments: Callable[..., tuple[float, float]] | None
    ln_density: Kernel
    ln_constant: Kernel | None
    cdf: Kernel | None
    quantile: Kernel | None
    draw: Kernel | None
    draws_vectors: bool
    has_peaks: bool
    reference: Callable[..., Any] | None
    test_points: Sequence[tuple[Any, ...]]

    @property
    def is_whole(self) -> bool:
        return self.value_type is not None and self.value_type.is_a(INTEGER)

    @functools.cached_property
    def _constant_places(self) -> list[int]:
        assert self.ln_constant
        names = list(inspect.signature(self.ln_density).parameters)
        return [names.index(name) for name in inspect.signature(self.ln_constant).parameters]

    def density(self, apply: Callable[..., T], *arguments: Any) -> T:
        """The log density for x and the parameters. `apply` makes a formula of a kernel, or else calls it."""
        if self.ln_constant is None:
            return apply(self.ln_density, *arguments)
        ln_constant = apply(self.ln_constant, *[arguments[at] for at in self._constant_places])
        return apply(self.ln_density, *arguments, ln_constant)

    def type_given(self, parameters: Sequence[Any]) -> Type:
        return self.value_type or type_between(*self.support(*parameters))

    def settle(self, name: str, arguments: Sequence[Any]) -> list[Any]:
        """Operands for the parameters, from the arguments of a call, which end with any reciprocals."""
        parameters, reciprocals = list(arguments[: len(self.fields)]), iter(arguments[len(self.fields) :])
        for at, field in enumerate(self.fields):
            if field.reciprocal:
                parameters[at] = _either(name, field, parameters[at], next(reciprocals))
        return parameters

    def plain_values(self, arguments: Sequence[Any]) -> Sequence[float] | None:
        """The parameters, if these single numbers plainly need neither `settle` nor `check`."""
        values = arguments[: len(self.fields)]
        if None in values or arguments.count(None) < len(arguments) - len(values):
            return None
        for _, holds, left, right, limit in self.conditions:
            if not holds(values[left], limit if right is None else values[right]):
                return None
        return values if isfinite(sum(values)) else None

    def check(self, name: str, parameters: Sequence[Any], may_be_equal: bool = False) -> None:
        """Refuse impossible parameters that are fixed. Bounds that `may_be_equal` still allow a draw."""
        fixed = {at: value_of(each) for at, each in enumerate(parameters) if is_fixed(each)}
        for at, value in fixed.items():
            field = self.fields[at]
            check_numbers(name, field.label, value, may_be_infinite=isinf(field.default or 0))
        for text, holds, left, right, limit in self.conditions:
            involved = [left] if right is None else [left, right]
            if all(at in fixed for at in involved):
                sides: tuple[Any, Any] = fixed[left], limit if right is None else fixed[right]
                common_length([len(side) for side in sides if np.ndim(side)] or [1])
                met = holds(*sides) | (may_be_equal and right is not None and sides[0] == sides[1])
                if not np.all(met):
                    first = np.argmin(met)
                    found = (
                        f"{self.fields[at].label} is {np.broadcast_to(fixed[at], np.shape(met)).flat[first]:g}"
                        for at in involved
                    )
                    raise RevError(f"{name} needs {text}, but {' and '.join(found)}.")


def _either(name: str, field: Field, direct: Any, reciprocal: Any) -> Any:
    choice = f"'{field.alias or field.label}' or '{field.reciprocal}', which is one over it"
    if direct is not None and reciprocal is not None:
        raise RevError(f"{name} takes {choice}, but not both.")
    if reciprocal is not None:
        if is_fixed(reciprocal) and not np.all((value_of(reciprocal) > 0) & np.isfinite(value_of(reciprocal))):
            raise RevError(f"{name} needs a finite {field.reciprocal} > 0.")
        return Call(divide, 1.0, reciprocal)
    if direct is None and field.default is None:
        raise RevError(f"{name} needs {choice}.")
    return field.default if direct is None else direct


@kernel
def _uniform(rng: Rng) -> float:
    return rng.random()


class _Many:
    """A generator that makes `count` values at each call, so that a family's one `draw` fills a vector."""

    def __init__(self, rng: Rng, count: int) -> None:
        self._rng, self._count = rng, count

    def __getattr__(self, name: str) -> Any:
        return functools.partial(getattr(self._rng, name), size=self._count)


class Member(Univariate):
    """A family with operands for its parameters."""

    def __init__(self, family: Family, parameters: Sequence[Any]) -> None:
        self.family, self.parameters = family, parameters
        self.type = family.type_given(parameters)

    @functools.cached_property
    def bounds(self) -> tuple[Any, Any]:  # type: ignore[override]
        pairs = zip(self.family.fields, self.parameters, strict=True)
        return self.family.support(*(value_of(each) if field.is_vector else each for field, each in pairs))

    @property
    def values(self) -> list[Any]:
        return [value_of(parameter) for parameter in self.parameters]

    def __str__(self) -> str:
        pairs = zip(self.family.fields, self.values, strict=True)
        shown = {field.label: value for field, value in pairs if field.label != "offset" or value != field.default}
        return call_text(self.family.names[0], **shown)

    def density(self, x: Any) -> Call[float]:
        return self.family.density(Call, x, *self.parameters)

    def cdf(self, x: Any, below: Any = True) -> Call[float]:
        return Call(self._declared(self.family.cdf), x, below, *self.parameters)

    def quantile(self, mass: Any, below: Any = True) -> Call[float]:
        return Call(self._declared(self.family.quantile), mass, below, *self.parameters)

    def _declared(self, function: Kernel | None) -> Kernel:
        if function is None:
            raise RevError(f"This needs the quantiles of {self.family.names[0]}, which was declared without a cdf.")
        return function

    def moments(self) -> tuple[Any, Any]:
        self.family.check(self.family.names[0], values := self.values)
        mean, variance = self.family.moments(*values) if self.family.moments else super().moments()
        return float(mean), float(variance)

    def sampler(self) -> Call[float]:
        if self.family.draw is None:
            return self.quantile(Call(_uniform, RNG))
        return Call(self.family.draw, RNG, *self.parameters)

    def draw(self, rng: Rng) -> float:
        try:
            return self.family.draw(rng, *self.values) if self.family.draw else super().draw(rng)
        except (ValueError, ZeroDivisionError):
            return 0  # a parent drew an impossible value, so the density is 0 and a run will draw both again

    def draws(self, rng: Rng, count: int) -> Any:
        if self.family.draw is None:
            return self.quantile(rng.random(count)).value
        if not self.family.draws_vectors:
            return self.sampler().times(count).evaluate(rng)
        with np.errstate(all="ignore"):
            drawn = self.family.draw(cast(Rng, _Many(rng, count)), *self.values)
        return drawn if np.ndim(drawn) else np.full(count, drawn)
