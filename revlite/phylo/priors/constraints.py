"""Clades that a tree must have or lack, and a check of them all in one pass."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from revlite.jit import IntMatrix, Ints, kernel
from revlite.phylo.taxa import Clade, Taxon, position_of, positions
from revlite.phylo.tree import Tree, TreeArrays, after_in_postorder, first_tip

Tips = frozenset[int]


@dataclass(frozen=True)
class Rule:
    """A tree, seen only on the tips `among`, must have one of `options` as a clade; if `negative`, none."""

    options: tuple[Tips, ...]
    among: Tips
    label: str
    negative: bool = False
    age: float | None = None  # where a drawn tree has this clade

    @property
    def is_all(self) -> bool:
        return self.options == (self.among,)


@dataclass(frozen=True)
class Constraints:
    """A backbone is a tree on some of the taxa, whose clades hold among those; the other taxa may go anywhere."""

    clades: tuple[Clade, ...] = ()
    backbones: tuple[Tree, ...] = ()
    outgroup: Clade | None = None

    def __bool__(self) -> bool:
        return bool(self.clades or self.backbones or self.outgroup)

    def __add__(self, other: "Constraints") -> "Constraints":
        return Constraints(
            self.clades + other.clades, self.backbones + other.backbones, self.outgroup or other.outgroup
        )

    def rules(self, taxa: Sequence[Taxon]) -> list[Rule]:
        """The constraints on a tree whose tips are `taxa`. The outgroup comes first."""
        places, everything = positions(taxa), frozenset(range(len(taxa)))

        def tips(names: Sequence[str]) -> Tips:
            return frozenset(position_of(name, places, "the tree's taxa") for name in names)

        rules = [
            Rule(
                tuple(tips(option.names) for option in clade.options or [clade]),
                everything,
                clade.name or _abridged(clade.names),
                clade.negative,
                clade.age,
            )
            for clade in ([self.outgroup] if self.outgroup else []) + list(self.clades)
        ]
        for backbone in self.backbones:
            among = tips(backbone.names)
            rules += [Rule((tips(names),), among, f"{_abridged(names)} of the backbone") for names in _clades(backbone)]
        return rules


def _abridged(names: Sequence[str]) -> str:
    shown = 8
    return "{" + ", ".join(names[:shown]) + (f" and {len(names) - shown} more" if len(names) > shown else "") + "}"


def _clades(tree: Tree) -> Iterator[list[str]]:
    below = {tip: [name] for tip, name in enumerate(tree.names)}
    for node in tree.postorder()[:-1]:
        if children := tree.children(node):
            below[node] = [name for child in children for name in below.pop(child)]
            yield below[node]


class Checklist(NamedTuple):
    """Each tip has a random key, and a clade is known by the sum of its keys, so a check takes linear time.

    A row of `keys` serves the rules that see the same tips. The sums that any rule asks for are in the hash table
    `wanted`. Rule i owns `slots[ends[i - 1] : ends[i]]`. The last four fields are the kernel's own.
    """

    keys: IntMatrix
    wanted: Ints
    slots: Ints
    ends: Ints
    negative: Ints
    outgroup: Ints  # its sum, or 0
    found: Ints
    sums: Ints
    checked_parent: Ints
    verdict: Ints


def checklist(rules: Sequence[Rule], tree: Tree, with_outgroup: bool = False) -> Checklist:
    """In an unrooted tree a clade is a split, so its other side will do as well."""
    views = list(dict.fromkeys(rule.among for rule in rules))
    keys = np.random.default_rng(0).integers(1, 2**63 // tree.n_tips, (len(views), tree.n_tips))
    for row, view in zip(keys, views, strict=True):
        row[[tip not in view for tip in range(tree.n_tips)]] = 0
    sums = [
        [
            int(keys[views.index(rule.among), list(side)].sum())
            for option in rule.options
            for side in ([option] if tree.rooted else [option, rule.among - option])
            if side
        ]
        for rule in rules
    ]
    ends = np.cumsum([len(options) for options in sums], dtype=np.int64)
    wanted = np.zeros(16 << int(ends.max(initial=0)).bit_length(), np.int64)
    slots = []
    for total in (total for options in sums for total in options):
        slots.append(_slot_of(wanted, total))
        wanted[slots[-1]] = total
    return Checklist(
        keys,
        wanted,
        np.array(slots, np.int64),
        ends,
        np.array([rule.negative for rule in rules], np.int64),
        np.array([sums[0][0] if with_outgroup else 0]),
        np.zeros_like(wanted),
        np.zeros(tree.n_nodes, np.int64),
        np.zeros(tree.n_nodes, np.int64),
        np.zeros(1, np.int64),
    )


@kernel
def keeps_constraints(tree: TreeArrays, checks: Checklist) -> bool:
    """Most moves leave the topology as it was last checked, and then the last verdict stands."""
    same = True
    for node in range(len(tree.parent)):
        same &= tree.parent[node] == checks.checked_parent[node]
    if not same:
        for node in range(len(tree.parent)):
            checks.checked_parent[node] = tree.parent[node]
        checks.verdict[0] = first_broken_rule(tree, checks) < 0
    return bool(checks.verdict[0])


@kernel
def first_broken_rule(tree: TreeArrays, checks: Checklist) -> int:
    """-1 if the tree keeps them all."""
    root = len(tree.parent) - 1
    for slot in checks.slots:
        checks.found[slot] = 0
    has_outgroup = checks.outgroup[0] == 0
    for view in range(len(checks.keys)):
        node = first_tip(tree, root)
        while node >= 0:
            child = tree.first_child[node]
            total = checks.keys[view, node] if child < 0 else 0
            while child >= 0:
                total += checks.sums[child]
                child = tree.next_sibling[child]
            checks.sums[node] = total
            checks.found[_slot_of(checks.wanted, total)] = 1
            has_outgroup |= total == checks.outgroup[0] and tree.parent[node] == root
            node = after_in_postorder(tree, node)
    if not has_outgroup:
        return 0
    start = 0
    for rule in range(len(checks.ends)):
        found = 0
        for option in range(start, checks.ends[rule]):
            found |= checks.found[checks.slots[option]]
        if found == checks.negative[rule]:
            return rule
        start = checks.ends[rule]
    return -1


@kernel(inline=True)
def _slot_of(table: Ints, total: int) -> int:
    """Where `total` is, or else an empty slot."""
    slot = total & (len(table) - 1)
    while table[slot] != 0 and table[slot] != total:
        slot = (slot + 1) & (len(table) - 1)
    return slot
