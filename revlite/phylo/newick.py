"""Newick text to trees and back. Nothing here recurses, so a tree may be of any depth."""

import functools
import operator
import re
from collections.abc import Mapping
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from revlite.errors import RevError
from revlite.phylo.taxa import Taxon, repeated
from revlite.phylo.tree import Tree, link

YOUNGEST_FOSSIL = 1e-5  # smaller ages are the rounding of branch lengths, unless the whole tree is as tiny
LONGEST_BRANCH = 1e200  # so that no sum of lengths overflows

QUOTED = r"'(?:[^']|'')*+'"
COMMENT = r"\[(?:[^\[\]]++|\[[^\[\]]*+\])*+\]"
_TOKEN = re.compile(rf"""{COMMENT}|{QUOTED}|"[^"]*+"|[^\s()\[\],:;][^()\[\],:;\n]*+|\S""")
_NOTE = re.compile(r"""((?:"[^"]*"|[^=,])++)(?:=((?:"[^"]*"|\{(?:[^{}]|\{[^{}]*+\})*+\}|[^,])*+))?""")
_NEEDS_QUOTES = re.compile(r"""[\s()\[\]{}\\,;:=*'"`<>]|^$""")


class NewickError(RevError):
    """A fault at `offset` characters into a Newick string."""

    def __init__(self, fault: str, offset: int = 0) -> None:
        super().__init__(f"The Newick tree {fault}.")
        self.offset = offset


def quote(name: str) -> str:
    """A name as Newick and NEXUS files hold it."""
    return "'" + name.replace("'", "''") + "'" if _NEEDS_QUOTES.search(name) else name


def unquote(token: str) -> str:
    if len(token) > 1 and token[0] == token[-1] and token[0] in "'\"":
        return token[1:-1].replace(token[0] * 2, token[0])
    return token


def parse_notes(comment: str) -> dict[str, str]:
    """The pairs in `[&name=value,...]`; other comments hold none."""
    if not comment.startswith("[&"):
        return {}
    body = comment[7:-1].replace(":", ",") if comment.startswith("[&&NHX:") else comment[2:-1]
    return {name.strip(): value.strip() for name, value in _NOTE.findall(body) if value}


@dataclass
class _Nodes:
    """The nodes of a Newick string in the order in which they start."""

    parent: list[int] = field(default_factory=lambda: [-1])
    closed: list[int] = field(default_factory=list)  # inner nodes, as their parentheses close
    name: dict[int, str] = field(default_factory=dict)
    length: dict[int, float] = field(default_factory=dict)
    node_notes: dict[int, dict[str, str]] = field(default_factory=dict)
    branch_notes: dict[int, dict[str, str]] = field(default_factory=dict)

    def add_child(self, parent: int) -> int:
        self.parent.append(parent)
        return len(self.parent) - 1

    def near(self) -> str:
        return f" after '{next(reversed(self.name.values()))}'" if self.name else ""


def _scan(text: str) -> _Nodes:
    nodes = _Nodes()
    node, last = 0, "("  # `last` is the latest of ( , ) name : length ;
    for match in _TOKEN.finditer(text):
        token = match[0]
        if token[0] == "[" and len(token) > 1:
            if notes := parse_notes(token):
                holder = nodes.branch_notes if last in (":", "length") else nodes.node_notes
                holder.setdefault(node, {}).update(notes)
        elif last == ":":
            nodes.length[node], last = _length(token, nodes, match.start()), "length"
        elif token == "(" and last in "(,":
            node, last = nodes.add_child(node), token
        elif token in ",);:" and last in "(,":
            raise NewickError(f"has a tip with no name{nodes.near()}", match.start())
        elif token in ",)" and node == 0:
            raise NewickError(f"is unbalanced: a '{token}' lies outside all parentheses{nodes.near()}", match.start())
        elif token == ",":
            node, last = nodes.add_child(nodes.parent[node]), token
        elif token == ")":
            node, last = nodes.parent[node], token
            nodes.closed.append(node)
        elif token in ":;" and last != ";" and (token, last) != (":", "length"):
            last = token
        elif token not in "([]" and last in "(,)":
            if token[0] in "'\"" and unquote(token) == token:
                raise NewickError(f"has a quote that is never closed{nodes.near()}", match.start())
            nodes.name[node], last = unquote(token.rstrip()), "name"
        else:
            raise NewickError(f"has an unexpected '{token[:30].rstrip()}'{nodes.near()}", match.start())
    if node != 0:
        raise NewickError(f"is unbalanced: a '(' is still open{nodes.near()}", len(text.rstrip()))
    if not nodes.closed or last == ":":
        raise NewickError("is incomplete" if nodes.closed else "has no parentheses")
    return nodes


def _length(token: str, nodes: _Nodes, offset: int) -> float:
    try:
        if abs(length := float(token)) < LONGEST_BRANCH:
            return length
    except ValueError:
        pass
    raise NewickError(f"has '{token[:30].rstrip()}' in place of a branch length{nodes.near()}", offset)


def _numbering(nodes: _Nodes, tips: list[int]) -> list[int]:
    """The nodes by their numbers: as `index` notes have it if those make a valid numbering, or else by position."""
    plain = tips[::-1] + nodes.closed
    given = [nodes.node_notes.get(node, {}).pop("index", "") for node in plain]
    by_index = dict(zip(given, plain, strict=True))
    noted = [by_index.get(str(index), -1) for index in range(1, len(plain) + 1)]
    if noted[-1] == -1:
        noted[-1] = 0
    valid = noted[-1] == 0 and len(set(noted) - {-1}) == len(plain) and set(noted[: len(tips)]) == set(tips)
    return noted if valid else plain


def _require_lengths(nodes: _Nodes) -> None:
    """Some programs give no length to any tip, or to any inner branch. One that lacks it among its kind is a fault."""
    inner = set(nodes.closed)
    for kind in (inner - {0}, set(range(1, len(nodes.parent))) - inner):
        if (bare := kind - nodes.length.keys()) and bare != kind:
            tip = min(node for node in nodes.name if node >= min(bare) and node not in inner)
            place = "the clade that starts with " * (min(bare) in inner)
            raise NewickError(f"has no branch length for {place}'{nodes.name[tip]}', though it has for others")


def _add_ancestor_tips(nodes: _Nodes) -> None:
    """A named node with one child is a sampled ancestor: give it a tip on a branch of length 0."""
    children = np.bincount(nodes.parent[1:])
    for node in nodes.closed:
        if children[node] == 1 and node in nodes.name:
            tip = nodes.add_child(node)
            nodes.name[tip], nodes.length[tip] = nodes.name.pop(node), 0.0


def parse_newick(text: str, translation: Mapping[str, str] | None = None) -> Tree:
    """The tree as it is written, with no ages. It counts as rooted if its root has two children."""
    nodes = _scan(text)
    _require_lengths(nodes)
    _add_ancestor_tips(nodes)
    inner = set(nodes.closed)
    tips = [node for node in range(len(nodes.parent)) if node not in inner]
    if len(tips) < 2:
        raise NewickError("has only one tip")
    order = _numbering(nodes, tips)
    number = {node: place for place, node in enumerate(order)} | {-1: -1}
    names = [nodes.name[node] for node in order[: len(tips)]]
    if translation:
        names = [translation.get(name, name) for name in names]
    if (name := repeated(names)) is not None:
        raise NewickError(f"has two tips named '{name}'", text.rfind(name) if name in text else 0)
    arrays = link(
        [number[nodes.parent[node]] for node in order],
        [nodes.length.get(node, 0.0) for node in order],
        order=[number[node] for node in range(len(order))],
    )
    return Tree(
        tuple(map(Taxon, names)),
        arrays,
        rooted=nodes.parent.count(0) <= 2,
        has_lengths=bool(nodes.length.keys() - {0}),
        node_notes={number[node]: notes for node, notes in nodes.node_notes.items() if notes},
        branch_notes={number[node]: notes for node, notes in nodes.branch_notes.items()},
        labels={number[node]: name for node, name in nodes.name.items() if node in inner},
    )


def ages_from_depths(depths: NDArray[np.float64], is_tip: NDArray[np.bool_]) -> NDArray[np.float64]:
    """Ages, with the deepest tip at 0. The last axis runs over the nodes of a tree, the root last."""
    ages: NDArray[np.float64] = depths.max(axis=-1, where=is_tip, initial=-np.inf, keepdims=True) - depths
    ages[is_tip & (ages < np.minimum(YOUNGEST_FOSSIL, ages[..., -1:] / 1000))] = 0.0
    return ages


def as_time_tree(tree: Tree) -> Tree:
    """Turn lengths into ages. Tips that are older than 0 become fossils of that age."""
    ages = ages_from_depths(tree.depths(), np.arange(tree.n_nodes) < tree.n_tips)
    return tree.with_ages(ages).with_dated_taxa()


def _listed(notes: Mapping[str, str]) -> str:
    return ",".join(f"{name}={value}" for name, value in notes.items())


def _format_lengths(tree: Tree) -> list[str]:
    """Each branch length with six decimals where those are exact, and else with twelve significant digits."""
    lengths = tree.arrays.length
    exact = np.abs(lengths.round(6) - lengths) <= 1e-13 * lengths
    template = " ".join([":%.6f" if short else ":%.12g" for short in exact.tolist()])
    return (template % tuple(lengths.tolist())).split()


def nest(tree: Tree, texts: list[str]) -> str:
    """Newick with `texts[i]` as all that is written for node i, after its children."""
    parent, first_child, next_sibling = (column.tolist() for column in tree.arrays[:3])
    pieces = []
    node = tree.root
    while True:
        while first_child[node] >= 0:
            pieces.append("(")
            node = first_child[node]
        pieces.append(texts[node])
        while next_sibling[node] < 0:
            node = parent[node]
            if node < 0:
                return "".join(pieces) + ";"
            pieces += ")", texts[node]
        pieces.append(",")
        node = next_sibling[node]


def _head(name: str, notes: Mapping[str, str]) -> str:
    return f"{name}[&{_listed(notes)}]" if notes else name


@functools.lru_cache(maxsize=32)
def _plain_heads(names: tuple[str, ...], n_nodes: int, indices: bool) -> tuple[str, ...]:
    """What is written before each node's length if it has no notes. All the trees of a run share it."""
    quoted = [*map(quote, names), *[""] * (n_nodes - len(names))]
    return tuple(_head(name, {"index": str(node + 1)} if indices else {}) for node, name in enumerate(quoted))


def write_newick(tree: Tree, indices: bool = True) -> str:
    """The tree with its notes and, if `indices`, the number of each node."""
    names = tree.names
    texts = list(_plain_heads(tuple(names), tree.n_nodes, indices))
    for node in {*tree.node_notes, *tree.labels}:
        name = names[node] if node < tree.n_tips else tree.labels.get(node)
        notes = {"index": str(node + 1)} if indices else {}
        texts[node] = _head("" if name is None else quote(name), {**notes, **tree.node_notes.get(node, {})})
    if tree.has_lengths:
        texts = list(map(operator.add, texts, _format_lengths(tree)))
    for node, branch_notes in tree.branch_notes.items():
        texts[node] = _head(texts[node], branch_notes)
    return nest(tree, texts)
