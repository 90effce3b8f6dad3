"""Maximum likelihood, and the posterior mode."""

import numpy as np

from revlite.errors import RevError
from revlite.graph import law
from revlite.graph.annotations import Bool, Real
from revlite.graph.model import Model
from revlite.graph.vectors import leaves
from revlite.inference.analyses.optimum import continuous, maximum
from revlite.language.declare import procedure
from revlite.language.workspace import Workspace
from revlite.library.analyses.examples import COIN
from revlite.library.analyses.sites import seed_of


@procedure("optimize", example=COIN + "optimize(model(p)); p")
def optimize(workspace: Workspace, model: Model, posterior: Bool = False) -> Real:
    """Sets the free continuous variables to their maximum-likelihood values, and returns the log-likelihood there.

    With `posterior`, it finds the mode and returns the log of likelihood times prior. The variables change in the
    model and in the workspace, and stay within their priors' bounds. `setValue` only chooses where the search starts.
    """
    if not continuous(model):
        raise RevError("The model has no free continuous variable to optimize.")
    if not posterior and not any(node.clamped and node not in model.ignored for node in model.stochastic):
        raise RevError("The model has no data, so it has no likelihood to maximize. Clamp a variable first.")
    rng = np.random.default_rng(seed_of(workspace))
    found = maximum(model, posterior, rng)
    for node, value in found.values.items():
        law.settle(node, value, rng)
    for variable in (leaf for each in workspace.variables.values() for leaf in leaves(each)):
        own = model.copies.get(variable)
        if own in found.values and variable.is_stochastic and not variable.clamped and variable.type is own.type:
            workspace.editor.touch(variable)
            law.settle(variable, own.value, rng)
    if kept := [str(node) for node in model.free if node not in found.values]:
        workspace.sink.note(
            f"Not continuous, and so left as they were: {', '.join(kept[:8])}{', ...' * (len(kept) > 8)}."
        )
    if found.doubt:
        workspace.sink.note(f"optimize did not converge: {found.doubt}.")
    return found.value
