"""`@family`: one class gives a distribution and its d, p, q and r functions, with their help and tests."""

import functools
import inspect
from collections.abc import Callable, Sequence
from math import inf
from typing import Any, TypeVar

from revlite.language.signature import read_annotation
from revlite.library.distributions.dpqr import builtins_of
from revlite.library.distributions.family import Condition, Family, Field
from revlite.maths.inversion import inverse

C = TypeVar("C", bound=type)


def parameter(doc: str, default: float | None = None, alias: str | None = None, reciprocal: str | None = None) -> Any:
    """Describes an annotated attribute of a family's class."""
    return functools.partial(Field, doc=doc, default=default, alias=alias, reciprocal=reciprocal)


def family(
    names: str,
    *,
    example: str = "",
    moments: Callable[..., tuple[float, float]] | None = None,
    reference: Callable[..., Any] | None = None,
    test_points: Sequence[tuple[Any, ...]] = (),
    needs: str = "",
    support: Callable[..., tuple[Any, Any]] = lambda *_: (-inf, inf),
    value: Any = None,
    spellings: str = "",
    draws_vectors: bool = True,
    has_peaks: bool = False,
) -> Callable[[C], C]:
    """Declare a family from a class with `parameter`s and these kernels, which end with the parameters in order:

    - `ln_density(x, ...)`, which is -inf for an impossible value or parameter;
    - `ln_constant`, if a costly term of it seldom changes. It takes only those arguments of `ln_density` that it needs,
      by the same names. The sampler recomputes it when one of them changes, and passes it to `ln_density` last;
    - `cdf(x, below, ...)`, the probability up to x, or above it if not `below`; p and q functions need it;
    - `quantile(mass, below, ...)`, which if left out is found by search;
    - `draw(rng, ...)`, which if left out is a uniform quantile. If it `draws_vectors`, it has no branches.

    `needs` lists conditions on the parameters. `support` picks the least and greatest value from among parameters
    and constants, and so sets the type of the values unless `value` does. `moments` gives the mean and variance.
    "dnGamma" gives "dgamma" and so on, and each of the further `spellings` follows the letter as it stands.
    `reference(scipy.stats, ...)` is the same distribution, or a mixture as a dict of weights, for the tests to compare
    with at the `test_points`. If it `has_peaks` that may lie far apart, automatic moves also draw from it.
    """

    def declare(declaration: Any) -> Any:
        fields = [
            getattr(declaration, name)(name.removesuffix("_"), read_annotation(annotation).types[0])
            for name, annotation in inspect.get_annotations(declaration).items()
        ]
        labels = [field.label for field in fields]
        cdf, draw = getattr(declaration, "cdf", None), getattr(declaration, "draw", None)
        if not (cdf or draw):
            raise TypeError(f"{declaration.__name__} needs a `draw` or a `cdf` beside its `ln_density`.")
        is_whole = value is not None and value.__origin__ is int
        searched = inverse(cdf, moments or (lambda *_: (0.0, 1.0)), support, is_whole) if cdf else None
        declared = Family(
            names=names.split(),
            fields=fields,
            conditions=[Condition.read(text, labels) for text in needs.split(", ") if text],
            value_type=value and read_annotation(value).types[0],
            support=support,
            moments=moments,
            ln_density=declaration.ln_density,
            ln_constant=getattr(declaration, "ln_constant", None),
            cdf=cdf,
            quantile=getattr(declaration, "quantile", searched),
            draw=draw,
            draws_vectors=draws_vectors,
            has_peaks=has_peaks,
            reference=reference,
            test_points=test_points,
        )
        declaration.family = declared
        declaration.declarations = builtins_of(declared, inspect.getdoc(declaration) or "", example, spellings)
        return declaration

    return declare


def family_of(declaration: type) -> Family:
    declared: Family = vars(declaration)["family"]
    return declared
