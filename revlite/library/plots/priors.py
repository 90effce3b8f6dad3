"""The prior of each parameter of a model, for drawing it under the posterior."""

import numpy as np

from revlite.engine.samples import flattened
from revlite.errors import RevError
from revlite.figures import densities
from revlite.figures.model import Numbers
from revlite.graph.law import redraw
from revlite.graph.model import Model
from revlite.graph.node import AnyNode
from revlite.inference.monitors import column_names
from revlite.library.distributions.laws import Univariate
from revlite.library.plots.distributions import drawable

MOST_DRAWS, FEWEST_DRAWS, WORK = 5000, 300, 30_000


def priors_of(model: Model, names: list[str]) -> dict[str, densities.Univariate | Numbers]:
    """Exact where a node's distribution is fixed, and else by simulation. One that has no draws is left out."""
    model = model.copy()
    priors: dict[str, densities.Univariate | Numbers] = {}
    simulated: dict[AnyNode, None] = {}
    for name in names:
        node = model.named.get(name) or model.named.get(name.rpartition("[")[0]) or model.named.get(name.split("[")[0])
        if node and node.is_stochastic and not node.parents[0].random and isinstance(node.law, Univariate):
            priors[name] = drawable(node.law)
        elif node:
            simulated[node] = None
    return priors | _simulated(model, list(simulated)) if simulated else priors


def _simulated(model: Model, nodes: list[AnyNode]) -> dict[str, Numbers]:
    """With its own generator, so that drawing a picture never changes a script's later results."""
    ancestors, pending = set(nodes), list(nodes)
    while pending:
        fresh = [each for each in pending.pop().parents if each.random and not each.clamped and each not in ancestors]
        ancestors.update(fresh)
        pending += fresh
    free = [node for node in model.free if node in ancestors]
    work = sum(1 if node.type.is_numeric else 50 for node in free) or 1
    rng, names, rows = np.random.default_rng(0), column_names(nodes), []
    try:
        for _ in range(int(np.clip(WORK // work, FEWEST_DRAWS, MOST_DRAWS))):
            for node in free:
                redraw(node, rng, as_start=True)
            rows.append(flattened([node.value for node in nodes]))
    except RevError:
        return {}
    if any(len(row) != len(names) for row in rows):
        return {}
    columns = zip(names, np.array(rows, np.float64).T, strict=True)
    return {name: values for name, values in columns if np.isfinite(values).all()}
