"""Chooses a state for each of some points on a tree, from how often it was sampled with each state above it."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from math import log
from typing import Literal, TypeAlias

Reconstruction: TypeAlias = Literal["marginal", "conditional", "joint"]
Pairs: TypeAlias = Mapping[tuple[str, str], int]  # (state above, own state) -> samples
Ranking: TypeAlias = list[tuple[str, int]]  # states with their counts, the chosen one first
ABSENT = ""  # the state of a point in a sample that lacks it


def reconstruct(above: Sequence[int], pairs: Sequence[Pairs], method: Reconstruction) -> list[Ranking]:
    """A point comes after the one `above` it, which is -1 if there is none.

    Unless "marginal", a point counts only the samples that have the chosen state above it, if there are any.
    "conditional" chooses the commonest state of those. "joint" chooses so that the product of all points' shares is
    largest, by dynamic programming (Pupko et al. 2000, Mol. Biol. Evol. 17:890).
    """
    ln_below: dict[int, dict[str, float]] = defaultdict(lambda: defaultdict(float))  # the best product, by own state
    for point in reversed(range(len(pairs))) if method == "joint" else ():
        for state in {own for _, own in pairs[above[point]]} if above[point] >= 0 else ():
            scores = _ln_scores(_counts(pairs[point], state), ln_below[point])
            ln_below[above[point]][state] += max(scores.values(), default=0.0)
    rankings: list[Ranking] = []
    for point, parent in enumerate(above):
        is_given = method != "marginal" and parent >= 0 and rankings[parent]
        counts = _counts(pairs[point], rankings[parent][0][0] if is_given else None)
        ranking = sorted(counts.items(), key=lambda entry: (-entry[1], entry[0]))
        if ranking and method == "joint":
            scores = _ln_scores(counts, ln_below[point])
            ranking.insert(0, ranking.pop(max(range(len(ranking)), key=lambda rank: scores[ranking[rank][0]])))
        rankings.append(ranking)
    return rankings


def _counts(pairs: Pairs, given: str | None) -> Counter[str]:
    """The states in the samples that have the `given` state above, or in all if none has."""
    counts = Counter({own: count for (state, own), count in pairs.items() if state == given})
    for (_, own), count in () if counts else pairs.items():
        counts[own] += count
    return counts


def _ln_scores(counts: Counter[str], ln_below: Mapping[str, float]) -> dict[str, float]:
    total = counts.total()
    return {state: log(count / total) + ln_below[state] for state, count in counts.items()}
