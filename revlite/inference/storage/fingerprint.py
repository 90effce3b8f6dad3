"""What tells one model from another, so that a checkpoint is never taken up by the wrong one.

Checkpoints outlive releases, so this reads only what the script said: names, formulas and values.
"""

import hashlib
from collections import Counter
from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np

from revlite.errors import RevError
from revlite.graph.model import Model
from revlite.graph.node import AnyNode
from revlite.inference.storage.checkpoints import Saved
from revlite.phylo.alignment import Alignment
from revlite.phylo.substitution.matrix import RateMatrix
from revlite.phylo.substitution.mixture import SiteMixture
from revlite.phylo.taxa import Clade, Taxon
from revlite.phylo.traces.trace import TreeTrace
from revlite.phylo.tree import Tree

KEPT_BITS = 34  # of a number, whose last bits may depend on the processor


class Fingerprint(NamedTuple):
    model: dict[str, list[str]]  # by stochastic node: hashes of its distribution, and of its data if it is clamped
    constants: str  # a hash of the numbers that constants leave out when they are printed


def distinct(names: Iterable[str]) -> list[str]:
    """The second x becomes 'x #2'."""
    seen, numbered = Counter[str](), []
    for name in names:
        seen[name] += 1
        numbered.append(name if seen[name] == 1 else f"{name} #{seen[name]}")
    return numbered


def stochastic_by_name(model: Model) -> dict[str, AnyNode]:
    nodes = model.stochastic
    return dict(zip(distinct(node.name or "unnamed" for node in nodes), nodes, strict=True))


def fingerprint(model: Model) -> Fingerprint:
    named = stochastic_by_name(model)
    hashes = {node: name for name, node in named.items()}
    for node in model.nodes:
        if not node.rule:
            hashes[node] = _hashed(_essence(node.value))
        elif not node.is_stochastic:
            hashes[node] = _hashed(node.rule.describe([hashes.get(parent, parent.name) for parent in node.parents]))
    variables = {name: [hashes[node.parents[0]], _data(node, model)] for name, node in named.items()}
    unprinted = [numbers for node in model.nodes if not node.rule and (numbers := _unprinted(node.value))]
    return Fingerprint(variables, _hashed(sorted(_hashed(_essence(numbers)) for numbers in unprinted)))


def require_same(saved: Saved, expected: Fingerprint, checkpoint: object) -> None:
    theirs, ours = saved["model"], expected.model
    common = [name for name in ours if name in theirs]
    differences = [
        *(f"it has no variable '{name}'" for name in ours if name not in theirs),
        *(f"it has a variable '{name}', which this model lacks" for name in theirs if name not in ours),
        *(f"the data of '{name}' differ" for name in common if theirs[name][1] != ours[name][1]),
        *(f"the distribution of '{name}' differs" for name in common if theirs[name][0] != ours[name][0]),
    ]
    if saved.get("constants", expected.constants) != expected.constants:
        differences.append("a fixed rate matrix, site mixture or trace of trees differs")
    if differences:
        raise RevError(f"The checkpoint '{checkpoint}' is of another model: {differences[0]}.")


def _data(node: AnyNode, model: Model) -> str:
    if node.clamped:
        return _hashed([_essence(node.value), node in model.ignored])
    return _hashed(node.value.names) if isinstance(node.value, Tree) else ""


def _essence(value: Any) -> Any:
    match value:
        case int() | float() | np.ndarray() | np.generic():
            fractions, exponents = np.frexp(np.asarray(value, float))
            rounded = np.ldexp(np.round(fractions * 2.0**KEPT_BITS), exponents - KEPT_BITS) + 0.0
            return np.shape(value), _hashed(rounded.astype("<f8").tobytes())
        case list() | tuple():
            return [_essence(each) for each in value]
        case Alignment():
            used = np.flatnonzero(np.bincount(value.cells.ravel()))
            spellings = np.array(value.alphabet.spellings)[used]
            ranks = np.zeros(len(value.alphabet.spellings), "<u2")
            ranks[used[np.argsort(spellings)]] = np.arange(len(used))
            names = [taxon.name for taxon in value.included_taxa]
            return names, sorted(spellings.tolist()), _hashed(ranks[value.cells].tobytes())
        case Tree():
            return value.names, _essence([value.arrays.parent, value.arrays.length])
        case Taxon():
            return value.name, _essence([value.min_age, value.max_age])
        case Clade():
            return sorted(value.names), value.age, value.negative, _essence(value.options)
        case None:
            return "NoneType"
    return str(value) if any("__str__" in vars(base) for base in type(value).__mro__[:-1]) else ""


def _unprinted(value: Any) -> list[Any]:
    match value:
        case list():
            return [numbers for each in value for numbers in _unprinted(each)]
        case RateMatrix():
            return [value.arrays.q]
        case SiteMixture(arrays=arrays):
            return [arrays.q, arrays.root, arrays.rate, arrays.weight, arrays.invariable]
        case TreeTrace():
            return [value.tree(value.burnin), value.tree(value.size - 1)]
    return []


def _hashed(content: Any) -> str:
    return hashlib.sha256(content if isinstance(content, bytes) else repr(content).encode()).hexdigest()[:16]
