"""Methods of stochastic nodes."""

from typing import Any

from revlite.errors import RevError
from revlite.graph import law
from revlite.graph.annotations import Real, RealPos
from revlite.graph.call import Call
from revlite.jit import kernel, scalar
from revlite.language.declare import action, function, method
from revlite.language.signature import Stochastic
from revlite.language.workspace import Workspace


def _set(workspace: Workspace, x: Stochastic[Any], value: Any) -> None:
    for parameter in x.parents[0].parents:  # adopting a tree may set its root age
        workspace.editor.touch(parameter)
    law.set_value(x, value, workspace.rng)


@action("clamp", example="k ~ dnBinomial(0.3, 10); k.clamp(4); k.probability()")
def clamp(workspace: Workspace, variable: Stochastic[Any], x: Any) -> None:
    """Makes the variable data: it keeps this value, and its density counts as likelihood."""
    _set(workspace, variable, x)
    variable.clamped = True


@action("unclamp", example="x ~ dnNormal(0, 1); x.clamp(2); x.unclamp(); x.redraw()")
def unclamp(variable: Stochastic[Any]) -> None:
    """Frees a clamped variable. It keeps its value until it is drawn or moved."""
    variable.clamped = False


@action("setValue", example="x ~ dnNormal(0, 1); x.setValue(0.5); x")
def set_value(workspace: Workspace, variable: Stochastic[Any], x: Any) -> None:
    """Sets the value, where a run then starts. Without a move, the variable stays there."""
    _set(workspace, variable, x)
    variable.pinned = True


@action("redraw", example="x ~ dnNormal(0, 1); x; x.redraw(); x")
def redraw(workspace: Workspace, variable: Stochastic[Any]) -> None:
    """Draws a new value, given the parents' present values."""
    if variable.clamped:
        raise RevError(f"'{variable}' is clamped, so it cannot be redrawn. Call {variable}.unclamp() first.")
    law.redraw(variable, workspace.rng)


@method("lnProbability", example="x ~ dnNormal(0, 1); x.lnProbability()")
@function("fnLnProbability", example="x ~ dnNormal(0, 1); score := fnLnProbability(x)")
def ln_probability(x: Stochastic[Any]) -> Call[Real]:
    """The log of the density or mass at the variable's value."""
    return x.law.density(x)


@kernel
def _exp(x: float) -> float:
    return scalar.exp(x)


@method("probability", example="k ~ dnPoisson(2); k.clamp(3); k.probability()")
def probability(x: Stochastic[Any]) -> Call[RealPos]:
    """The density or mass at the variable's value."""
    return Call(_exp, x.law.density(x))
