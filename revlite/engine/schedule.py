"""Which move comes next."""

import numpy as np

from revlite.engine import driver
from revlite.jit import Ints, Vector


def schedule(weights: Vector, kind: str) -> driver.Schedule:
    """`kind` is "random", "sequential" or "single"."""
    counts = np.floor(weights + 0.5).astype(np.int64)
    order = np.repeat(np.arange(len(weights)), counts) if kind == "sequential" else np.zeros(0, np.int64)
    length = len(order) if kind == "sequential" else 1 if kind == "single" else max(1, int(weights.sum() + 0.5))
    return driver.Schedule(order, *_alias_table(weights), np.array([length if weights.any() else 0]))


def _alias_table(weights: Vector) -> tuple[Vector, Ints]:
    """Vose's construction: draw an index uniformly, keep it with its probability, and otherwise take its alias."""
    keep, alias = weights * len(weights) / (weights.sum() or 1), np.arange(len(weights))
    small, large = list(np.flatnonzero(keep < 1)), list(np.flatnonzero(keep >= 1))
    while small and large:
        short = small.pop()
        alias[short] = large[-1]
        keep[large[-1]] -= 1 - keep[short]
        if keep[large[-1]] < 1:
            small.append(large.pop())
    return keep, alias
