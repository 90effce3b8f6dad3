"""Summarises sampled ancestral states as notes on a tree, under the names that RevGadgets reads."""

from collections import Counter

import numpy as np

from revlite.errors import RevError
from revlite.phylo.ancestral.logs import NodeSamples
from revlite.phylo.tree import Tree


def state_tree(samples: NodeSamples, site: int, starts: bool, ranks: int, conditional: bool, mean: bool) -> Tree:
    """Each node's `ranks` commonest states at `site`, from 0, or their `mean`; with `starts`, atop its branch too.

    If `conditional`, a node counts only the samples in which its parent has its own commonest state.
    """
    tree = samples.tree
    notes: dict[int, dict[str, str]] = {}
    agreeing: dict[int, set[int]] = {}  # the rows in which a node has its commonest state
    for node in reversed(tree.postorder()):
        notes[node] = {"posterior": f"{np.mean(samples.numbers[node] >= 0):.6f}"}
        for end in ("end", "start") if starts else ("end",):
            drawn = _states(samples, f"{end}_", node, site)
            if node == tree.root and not drawn and not np.all(samples.numbers[node] < 0):
                remedy = " Log them with withStartStates=TRUE." if end == "start" else ""
                raise RevError(f"'{samples.file}' has no column {end}_{node + 1} of ancestral states.{remedy}")
            given = agreeing.get(int(tree.arrays.parent[node]), ())
            states = [state for row, state in drawn.items() if row in given] or list(drawn.values())
            counts = Counter(sorted(states)).most_common()
            if conditional and counts and end == "end":
                agreeing[node] = {row for row, state in drawn.items() if state == counts[0][0]}
            if mean:
                notes[node] |= _mean_notes(f"{end}_" if starts else "", states)
            else:
                notes[node] |= _rank_notes(f"{end}_state" if starts else "anc_state", counts, ranks)
    return tree.with_notes(notes)


def _states(samples: NodeSamples, prefix: str, node: int, site: int) -> dict[int, str]:
    rows, cells = samples.cells(prefix, node)
    try:
        return dict(zip(rows.tolist(), [cell.split(",", site + 1)[site] for cell in cells], strict=True))
    except IndexError:
        sites = min(cell.count(",") for cell in cells) + 1
        raise RevError(f"There is no site {site + 1}: '{samples.file}' holds the states of {sites}.") from None


def _rank_notes(name: str, counts: list[tuple[str, int]], ranks: int) -> dict[str, str]:
    total = sum(count for _, count in counts) or 1
    notes = {}
    for rank, (state, count) in enumerate([*counts, *[("NA", 0)] * ranks][:ranks], start=1):
        notes[f"{name}_{rank}"] = state if state.replace("*", "").isalnum() or len(state) == 1 else _quoted(state)
        notes[f"{name}_{rank}_pp"] = f"{count / total:.6f}"
    return notes | {f"{name}_other_pp": f"{sum(count for _, count in counts[ranks:]) / total:.6f}"}


def _quoted(state: str) -> str:
    """Brackets would end the note, even between quotes."""
    return '"' + state.translate(str.maketrans('[]"', "()'")) + '"'


def _mean_notes(prefix: str, states: list[str]) -> dict[str, str]:
    try:
        values = np.array(states, dtype=np.float64)
    except ValueError:
        raise RevError('The states are not numbers, so they have no mean. Use summary_statistic="MAP".') from None
    numbers = [values.mean(), *np.quantile(values, [0.025, 0.975], method="inverted_cdf")] if states else []
    names = (f"{prefix}mean", f"{prefix}lower_95%_CI", f"{prefix}upper_95%_CI")
    return {name: f"{number:.6f}" for name, number in zip(names, numbers, strict=False)}
