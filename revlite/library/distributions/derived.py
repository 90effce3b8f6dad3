"""The d and r functions of a distribution that is not a family of single numbers."""

from collections.abc import Callable
from typing import Any, TypeVar

import numpy as np

from revlite.graph.call import Call
from revlite.graph.types import REAL
from revlite.jit.scalar import exp
from revlite.language.declare import Builtin
from revlite.language.signature import Parameter, read_annotation
from revlite.language.values import Value
from revlite.language.workspace import Workspace
from revlite.library.distributions.checks import check_limit
from revlite.library.distributions.dpqr import COUNT, LOG
from revlite.library.distributions.laws import NumericLaw, draws_of, is_fixed

F = TypeVar("F", bound=Callable[..., Any])


def with_d_and_r(stems: str, value: Any, *, x: str, arguments: str) -> Callable[[F], F]:
    """Above `@distribution`: adds "d" and "r" before each stem. `x` and `arguments` are Rev code for their examples."""

    def attach(make: F) -> F:
        declarations: list[Builtin] = vars(make)["declarations"]
        declared, stem = declarations[0], stems.split()[0]
        kinds = read_annotation(value).types
        may_map = len({kind.depth > 0 for kind in kinds}) > 1  # so the result may be a vector

        def law_of(workspace: Workspace, *arguments: Any, **named: Any) -> Any:
            return make(workspace, *arguments, **named) if declared.wants_workspace else make(*arguments, **named)

        def density(workspace: Workspace, x: Any, *rest: Any, **named: Any) -> Call[Any]:
            *parameters, log = rest
            law = law_of(workspace, *parameters, **named)
            if isinstance(law, NumericLaw) and is_fixed(x):
                law.check_value(f"d{stem}: 'x'", x.value)
            return law.density(x) if log else Call(exp, law.density(x))

        def draws(workspace: Workspace, count: int, *rest: Any, **named: Any) -> Any:
            law = law_of(workspace, *rest, **named)
            check_limit(f"r{stem}", "values", count * (law.size or 1))
            drawn = draws_of(law, workspace.rng, count)
            if law.type.element and isinstance(drawn, np.ndarray) and drawn.ndim == 2:  # its rows serve as the vectors
                return Value(drawn.astype(law.type.element.dtype, copy=False), law.type.vector)
            return Value(law.type.vector.cast(drawn), law.type.vector)

        declarations += [
            Builtin(
                tuple("d" + each for each in stems.split()),
                density,
                example=f"d{stem}({x}, {arguments})",
                doc=f"The log density of `{declared.name}` at `x`; with `log=FALSE`, the density itself.",
                result=None if may_map else lambda *_: REAL,
                signature=lambda: (Parameter("x", kinds, takes="node"), *declared.parameters, LOG),
            ),
            Builtin(
                tuple("r" + each for each in stems.split()),
                draws,
                role="procedure",
                example=f"r{stem}(3, {arguments})",
                doc=f"A vector of `n` independent draws from `{declared.name}`.",
                links=True,
                signature=lambda: (COUNT, *declared.parameters),
            ),
        ]
        return make

    return attach
