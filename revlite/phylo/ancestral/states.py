"""Summarises sampled ancestral states as notes on a tree, under the names that RevGadgets reads."""

from collections import Counter
from itertools import product, repeat

import numpy as np

from revlite.errors import RevError
from revlite.phylo.ancestral.logs import NodeSamples
from revlite.phylo.ancestral.reconstruction import ABSENT, Ranking, Reconstruction, reconstruct
from revlite.phylo.tree import Tree


def state_tree(samples: NodeSamples, site: int, starts: bool, ranks: int, method: Reconstruction, mean: bool) -> Tree:
    """Each node's `ranks` commonest states at `site`, from 0, or their `mean`; with `starts`, atop its branch too."""
    tree = samples.tree
    nodes, ends = tree.postorder()[::-1], ("end", "start") if starts else ("end",)
    points = {(node, end): point for point, (node, end) in enumerate(product(nodes, ends))}
    drawn: list[list[str]] = []
    above, pairs = [], []
    for node, end in points:
        drawn.append(_states(samples, end, node, site))
        above.append(points.get((int(tree.arrays.parent[node]), "end"), -1))
        states_above = drawn[above[-1]] if above[-1] >= 0 else repeat(ABSENT)
        pairs.append(Counter(pair for pair in zip(states_above, drawn[-1], strict=False) if pair[1] != ABSENT))
    notes = {node: {"posterior": f"{np.mean(samples.numbers[node] >= 0):.6f}"} for node in nodes}
    for (node, end), ranking in zip(points, reconstruct(above, pairs, method), strict=True):
        if mean:
            notes[node] |= _mean_notes(f"{end}_" if starts else "", ranking)
        else:
            notes[node] |= _rank_notes(f"{end}_state" if starts else "anc_state", ranking, ranks)
    return tree.with_notes(notes)


def _states(samples: NodeSamples, end: str, node: int, site: int) -> list[str]:
    """The state in each kept row, at one `end` of a node's branch."""
    rows, cells = samples.cells(f"{end}_", node)
    if node == samples.tree.root and not cells and np.any(samples.numbers[node] >= 0):
        remedy = " Log them with withStartStates=TRUE." if end == "start" else ""
        raise RevError(f"'{samples.file}' has no column {end}_{node + 1} of ancestral states.{remedy}")
    if (sites := min((cell.count(",") + 1 for cell in set(cells)), default=site + 1)) <= site:
        raise RevError(f"There is no site {site + 1}: '{samples.file}' holds the states of {sites}.")
    states = [ABSENT] * len(samples.rows)
    for row, cell in zip(rows.tolist(), cells, strict=True):
        states[row] = cell.split(",", site + 1)[site]
    return states


def _rank_notes(name: str, counts: Ranking, ranks: int) -> dict[str, str]:
    total = sum(count for _, count in counts) or 1
    notes = {}
    for rank, (state, count) in enumerate([*counts, *[("NA", 0)] * ranks][:ranks], start=1):
        notes[f"{name}_{rank}"] = state if state.replace("*", "").isalnum() or len(state) == 1 else _quoted(state)
        notes[f"{name}_{rank}_pp"] = f"{count / total:.6f}"
    return notes | {f"{name}_other_pp": f"{sum(count for _, count in counts[ranks:]) / total:.6f}"}


def _quoted(state: str) -> str:
    """Brackets would end the note, even between quotes."""
    return '"' + state.translate(str.maketrans('[]"', "()'")) + '"'


def _mean_notes(prefix: str, ranking: Ranking) -> dict[str, str]:
    try:
        values = np.array([state for state, count in ranking for _ in range(count)], dtype=np.float64)
    except ValueError:
        raise RevError('The states are not numbers, so they have no mean. Use summary_statistic="MAP".') from None
    numbers = [values.mean(), *np.quantile(values, [0.025, 0.975], method="inverted_cdf")] if ranking else []
    names = (f"{prefix}mean", f"{prefix}lower_95%_CI", f"{prefix}upper_95%_CI")
    return {name: f"{number:.6f}" for name, number in zip(names, numbers, strict=False)}
