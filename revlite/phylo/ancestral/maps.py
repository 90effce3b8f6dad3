"""Stochastic character maps as text. A branch's history is `{state,time:state,time}`."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from revlite.errors import RevError
from revlite.jit import Ints, Vector
from revlite.phylo.ancestral.histories import Histories
from revlite.phylo.ancestral.logs import NodeSamples
from revlite.phylo.newick import nest, quote
from revlite.phylo.tree import Tree


def simmap(tree: Tree, histories: Sequence[str]) -> str:
    """Newick with each branch's history in place of its length."""
    heads = [*map(quote, tree.names), *[""] * (tree.root - tree.n_tips)]
    return nest(tree, [*map("{}:{}".format, heads, histories), ""])


def history_text(states: Sequence[object], times: Sequence[float]) -> str:
    return "{" + ":".join(map("{},{:.10g}".format, states, times)) + "}"


def history_texts(histories: Histories, lengths: Vector, symbols: Sequence[str], youngest_first: bool) -> list[str]:
    ends, way = histories.ends.tolist(), -1 if youngest_first else 1
    times = (histories.shares[: ends[-1]] * np.repeat(lengths, np.diff(histories.ends, prepend=0))).tolist()
    states = [symbols[state] for state in histories.states[: ends[-1]].tolist()]
    return [history_text(states[start:end][::way], times[start:end][::way]) for start, end in pairwise([0, *ends])]


def parse_histories(cells: Sequence[str], file: str) -> tuple[list[str], Vector, Ints]:
    """The states and times of all pieces of some histories, and how many pieces each has."""
    words = ",".join(cells).replace(":", ",").replace("{", "").replace("}", "").split(",")
    sizes = np.array([cell.count(":") + 1 for cell in cells])
    try:
        times = np.array(words[1::2], dtype=np.float64)
    except ValueError:
        times = np.empty(0)
    if len(words) == 2 * len(times) == 2 * sizes.sum() and np.all((times >= 0) & (times < np.inf)):
        return words[::2], times, sizes
    for cell in cells if len(cells) > 1 else ():
        parse_histories([cell], file)
    raise RevError(f"'{file}' holds '{cells[0][:40]}' where a character map such as {{0,1.5:1,0.2}} is needed.")


def require_maps(samples: NodeSamples) -> None:
    if "1" not in samples.columns:
        raise RevError(f"'{samples.file}' holds no character maps. mnStochasticCharacterMap logs them.")
