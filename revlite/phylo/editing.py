"""Trees made from other trees: rerooted, pruned, resolved or renumbered."""

from collections import Counter
from collections.abc import Collection, Mapping
from dataclasses import replace
from typing import TypeVar

import numpy as np

from revlite.errors import RevError
from revlite.jit import Ints, kernel
from revlite.phylo.clades import count_tips, members_of, node_of, tip_sets
from revlite.phylo.taxa import Clade, as_living, match_taxa
from revlite.phylo.tree import Tree, TreeArrays, after_in_postorder, first_tip, link, nth_child

T = TypeVar("T")


class _Draft:
    """A tree being edited. Nodes keep their old numbers until `finish`; `parent` holds those that are left."""

    def __init__(self, tree: Tree) -> None:
        self.tree = tree
        self.root = tree.root
        parents = tree.arrays.parent.tolist()
        self.parent: dict[int, int] = {node: parents[node] for node in tree.postorder()}
        self.length: list[float] = tree.arrays.length.tolist()
        self.age: list[float] = tree.arrays.age.tolist()
        self.branch_notes = dict(tree.branch_notes)

    def add_node(self, parent: int, length: float, age: float = 0.0) -> int:
        self.parent[len(self.length)] = parent
        self.length.append(length)
        self.age.append(age)
        return len(self.length) - 1

    def turn_towards(self, root: int) -> None:
        """Reverse the path from `root` to the old root. Lengths and branch notes stay with their branches."""
        node, below, length = root, -1, 0.0
        notes: Mapping[str, str] = {}
        while node >= 0:
            above, self.parent[node] = self.parent[node], below
            length, self.length[node] = self.length[node], length
            notes, self.branch_notes[node] = self.branch_notes.get(node, {}), notes
            node, below = above, node
        self.root = root

    def bypass_single_children(self) -> None:
        """Remove the nodes that have one child, and join their branches."""
        single = {node for node, count in Counter(self.parent.values()).items() if count == 1 and node >= 0}
        for node in self.parent.keys() - single:
            while (above := self.parent[node]) in single:
                self.length[node] += self.length[above]
                self.parent[node] = self.parent[above]
            if self.parent[node] < 0:
                self.root = node
        self.parent = {node: above for node, above in self.parent.items() if node not in single}

    def finish(self, rooted: bool, clock: bool, order: list[int] | None = None) -> Tree:
        """The tree with its nodes numbered as in `order`, or else as before with the gaps closed."""
        order = order or [*sorted(self.parent.keys() - {self.root}), self.root]
        number = {node: place for place, node in enumerate(order)} | {-1: -1}

        def renumbered(by_node: Mapping[int, T]) -> dict[int, T]:
            return {number[node]: value for node, value in by_node.items() if node in number and value}

        arrays = link(
            [number[self.parent[node]] for node in order],
            [self.length[node] for node in order],
            [self.age[node] for node in order] if clock else None,
            order=[number[node] for node in self.parent],
        )
        tree = self.tree
        taxa = tuple(tree.taxa[node] for node in order if node < tree.n_tips)
        notes = renumbered(tree.node_notes), renumbered(self.branch_notes), renumbered(tree.labels)
        return Tree(taxa, arrays, rooted, clock, tree.has_lengths, *notes)


def unroot(tree: Tree) -> Tree:
    """If the root has two children, the first inner one becomes the root, and the two branches are joined."""
    children = tree.children(tree.root)
    if len(children) == 1:
        return unroot(without_single_children(tree))
    inner = [child for child in children if child >= tree.n_tips]
    if len(children) > 2 and not tree.clock:
        return replace(tree, rooted=False)
    draft = _Draft(tree)
    if len(children) == 2 and inner:
        draft.turn_towards(inner[0])
        draft.bypass_single_children()
    return draft.finish(rooted=False, clock=False)


def reroot(tree: Tree, outgroup: Clade, bifurcating: bool = False) -> Tree:
    """The tree with the outgroup as a child of the root; if `bifurcating`, the root halves the outgroup's branch."""
    tree = unroot(tree)
    node = node_of(tree, outgroup)
    if node == tree.root:
        raise RevError("The outgroup holds every taxon of the tree.")
    draft = _Draft(tree)
    if bifurcating:
        draft.length[node] /= 2
        draft.parent[node] = draft.add_node(draft.parent[node], draft.length[node])
    outgroup_is_below = count_tips(tree.arrays, node, members_of(tree, outgroup), 1) > 0
    draft.turn_towards(draft.parent[node] if bifurcating or outgroup_is_below or node < tree.n_tips else node)
    return draft.finish(rooted=bifurcating, clock=False)


def drop_tips(tree: Tree, tips: Collection[int]) -> Tree:
    """The tree without `tips`. The other tips keep their ages and the distances between them."""
    left = set(range(tree.n_tips)).difference(tips)
    if len(left) < 2:
        raise RevError(f"A tree needs at least two tips, but {len(left)} would be left.")
    draft = _Draft(tree)
    for node, parent in draft.parent.items():
        if node in left:
            left.add(parent)
    draft.parent = {node: parent for node, parent in draft.parent.items() if node in left}
    draft.bypass_single_children()
    pruned = draft.finish(tree.rooted, tree.clock)
    return pruned if tree.rooted else unroot(pruned)


@kernel
def keep_tips(tree: TreeArrays, kept: Ints, survivor: Ints, number: Ints, out: TreeArrays) -> TreeArrays:
    """`drop_tips` for the sampler, on a binary time tree. `kept` is 1 for each tip that stays, and else 0.

    A node's `survivor` is the common ancestor of the kept tips below it, or -1; `number` is its place in `out`.
    """
    root, new_root = len(tree.parent) - 1, len(out.parent) - 1
    node = first_tip(tree, root)
    while node >= 0:
        if node < len(kept):
            survivor[node] = node if kept[node] else -1
        else:
            left, right = survivor[tree.first_child[node]], survivor[nth_child(tree, node, 1)]
            survivor[node] = node if min(left, right) >= 0 else max(left, right)
        node = after_in_postorder(tree, node)
    count = 0
    for node in range(root + 1):
        number[node] = new_root if node == survivor[root] else count
        count += survivor[node] == node and node != survivor[root]
    for node in range(root + 1):
        if survivor[node] == node:
            out.age[number[node]], out.first_child[number[node]] = tree.age[node], -1
        if survivor[node] == node and node >= len(kept):
            left, right = number[survivor[tree.first_child[node]]], number[survivor[nth_child(tree, node, 1)]]
            out.first_child[number[node]], out.next_sibling[left], out.next_sibling[right] = left, right, -1
            out.parent[left] = out.parent[right] = number[node]
    for node in range(new_root):
        out.length[node] = out.age[out.parent[node]] - out.age[node]
    out.parent[new_root], out.next_sibling[new_root], out.length[new_root] = -1, -1, 0.0
    return out


def fossils_of(tree: Tree) -> list[int]:
    return np.flatnonzero(tree.arrays.age[: tree.n_tips] > 0).tolist()


def without_single_children(tree: Tree) -> Tree:
    draft = _Draft(tree)
    draft.bypass_single_children()
    return draft.finish(tree.rooted, tree.clock)


def resolve_polytomies(tree: Tree, resolve_root: bool, rng: np.random.Generator) -> Tree:
    """Join random pairs of children until every node has two; the root keeps three unless `resolve_root`.

    New branches have length 0, but in a time tree a new node lies half way up from its older child.
    """
    draft = _Draft(tree)
    rooted = tree.rooted or resolve_root
    for node in range(tree.n_tips, tree.n_nodes):
        children = tree.children(node)
        while len(children) > (3 if node == tree.root and not resolve_root else 2):
            pair = [children.pop(rng.integers(len(children))) for _ in range(2)]
            joint = draft.add_node(node, 0.0, (draft.age[node] + max(draft.age[child] for child in pair)) / 2)
            draft.parent |= dict.fromkeys(pair, joint)
            children.append(joint)
    return draft.finish(rooted, tree.clock)


def renumber_like(tree: Tree, reference: Tree) -> Tree:
    """The tree with each node numbered as the node of the same clade is in `reference`."""
    places = match_taxa(tree.taxa, "the tree", reference.taxa, "the reference tree")
    nodes = {tips: node for node, tips in enumerate(tip_sets(tree, places))}
    wanted = tip_sets(reference, range(reference.n_tips))
    if sorted(wanted) != sorted(nodes) or len(nodes) != tree.n_nodes:
        raise RevError("The tree and the reference tree must have the same clades to be numbered alike.")
    return _Draft(tree).finish(tree.rooted, tree.clock, [nodes[tips] for tips in wanted])


def tips_numbered_like(tree: Tree, reference: Tree) -> Tree:
    """The tree with each taxon numbered as it is in `reference`."""
    tips = match_taxa(reference.taxa, "the first tree", tree.taxa, "another")
    return _Draft(tree).finish(tree.rooted, tree.clock, [*tips, *range(tree.n_tips, tree.n_nodes)])


def make_ultrametric(tree: Tree) -> Tree:
    """The time tree that results when each tip's branch is lengthened to end level with the deepest."""
    depths = tree.depths()
    ages = depths[: tree.n_tips].max() - depths
    ages[: tree.n_tips] = 0.0
    return replace(tree.with_ages(ages), taxa=as_living(tree.taxa))


def stretched(tree: Tree, factor: float, shift: float = 0.0) -> Tree:
    """Every length is multiplied by `factor`. In a time tree so are the ages, the taxa's too, and `shift` is added."""
    arrays = tree.arrays._replace(length=tree.arrays.length * factor, age=tree.arrays.age * factor + shift)
    if not tree.clock:
        return replace(tree, arrays=arrays)
    taxa = (taxon.aged(taxon.min_age * factor + shift, taxon.max_age * factor + shift) for taxon in tree.taxa)
    return replace(tree, arrays=arrays, taxa=tuple(taxa))


def lower_below_parents(tree: Tree, least_length: float = 0.0) -> Tree:
    """A time tree in which each node that is older than its parent is put `least_length` below it."""
    parent, ages = tree.arrays.parent.tolist(), tree.arrays.age.tolist()
    for node in reversed(tree.postorder()[:-1]):
        if ages[node] > ages[parent[node]]:
            ages[node] = max(ages[parent[node]] - least_length, 0.0)
    return tree.with_ages(ages)


def subtree(tree: Tree, node: int) -> Tree:
    """The clade of `node` as a rooted tree of its own."""
    return drop_tips(replace(tree, rooted=True), set(range(tree.n_tips)).difference(tree.postorder(node)))
