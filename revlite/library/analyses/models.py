"""Models."""

from typing import Any

from revlite.errors import RevError
from revlite.graph.model import Model
from revlite.graph.node import Node
from revlite.graph.vectors import leaves
from revlite.language.declare import procedure, update
from revlite.language.workspace import Workspace
from revlite.library.analyses.examples import COIN


@procedure("model", links=True, example=COIN + "mymodel = model(p); mymodel")
def model(workspace: Workspace, x: Node[Any], *others: Node[Any]) -> Model:
    """A copy of every node that is connected to the arguments, through parents and children, as they are now."""
    return Model([x, *others], workspace.named_nodes())


@update("ignoreData", example=COIN + "prior = model(p); prior.ignoreData(k)")
def ignore_data(model: Model, *variables: Node[Any]) -> Model:
    """Makes these clamped nodes count for nothing in this model."""
    model = model.copy()
    for node in (leaf for variable in variables for leaf in leaves(model.find(variable))):
        if not node.clamped:
            raise RevError(f"'{node}' is not clamped, so it is no data to ignore.")
        model.ignored.add(node)
    return model


@update("ignoreAllData", example=COIN + "prior = model(p); prior.ignoreAllData()")
def ignore_all_data(model: Model) -> Model:
    """Makes all clamped nodes count for nothing in this model, so that a run samples the prior."""
    model = model.copy()
    model.ignored = {node for node in model.stochastic if node.clamped}
    return model
