"""Constraints as nested groups of tips, from which a tree that keeps them can be built directly."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations
from math import comb, prod

from revlite.errors import RevError
from revlite.jit import Rng
from revlite.phylo.priors.constraints import Rule, Tips


@dataclass(frozen=True)
class Nesting:
    """Group 0 holds all tips, and a group comes before those within it."""

    groups: list[Tips]
    outer: list[int]  # the smallest group around each group
    home: list[int]  # the smallest group around each tip

    def count_members(self) -> list[int]:
        """How many tips and groups each group holds directly."""
        counts = [0] * len(self.groups)
        for group in self.home + self.outer[1:]:
            counts[group] += 1
        return counts

    def chance(self) -> float:
        """Roughly, how often a Yule tree has all these clades."""
        sizes = [(len(self.groups[outer]), len(tips)) for tips, outer in zip(self.groups, self.outer, strict=True)]
        return prod(2 * n / (k * (k + 1) * comb(n, k)) for n, k in sizes[1:])


def nest(clades: Sequence[Tips], n_tips: int) -> Nesting | None:
    """None if two of the clades overlap."""
    groups, outer, home = [frozenset(range(n_tips))], [-1], [0] * n_tips
    for tips in sorted(dict.fromkeys(clades), key=len, reverse=True):
        if 1 < len(tips) < n_tips:
            homes = {home[tip] for tip in tips}
            if len(homes) > 1:
                return None
            outer.append(homes.pop())
            for tip in tips:
                home[tip] = len(groups)
            groups.append(tips)
    return Nesting(groups, outer, home)


def choose_clades(rng: Rng, rules: Sequence[Rule], n_tips: int) -> list[Tips]:
    """Clades that would meet all positive rules: one option of each, and a backbone's with the taxa that must join."""
    chosen = [(rule, rule.options[rng.integers(len(rule.options))]) for rule in rules if not rule.negative]
    whole = [tips for rule, tips in chosen if len(rule.among) == n_tips]
    for among in dict.fromkeys(rule.among for rule in rules if len(rule.among) < n_tips):
        seen = [(tips & among, tips) for tips in whole if tips & among]
        whole += [
            tips.union(*(full for part, full in seen if part <= tips)) for rule, tips in chosen if rule.among == among
        ]
    return whole


def check_compatible(rules: Sequence[Rule], rooted: bool) -> None:
    """Name two rules that no tree can keep together."""
    plain = [rule for rule in rules if len(rule.options) == 1]
    tips = max((max(among) + 1 for among in {rule.among for rule in plain}), default=0)
    if not any(rule.negative for rule in plain) and nest([rule.options[0] for rule in plain], tips):
        return
    for first, second in combinations(plain, 2):
        shared = first.among if first.among is second.among else first.among & second.among
        one, other = first.options[0] & shared, second.options[0] & shared
        if first.negative or second.negative:
            conflict = first.negative != second.negative and first.among == second.among and one == other
        else:
            crossing = not (one.isdisjoint(other) or one <= other or other <= one)
            conflict = crossing and (rooted or one | other != shared)
        if conflict:
            raise RevError(f"The constraints {first.label} and {second.label} conflict: no tree can keep both.")


def unbuildable(rule: Rule | None) -> RevError:
    culprit = f" The last one tried broke {rule.label}." if rule else ""
    return RevError(f"The constraints seem to conflict: no tree was found that keeps them all.{culprit}")
