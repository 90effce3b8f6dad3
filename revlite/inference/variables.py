"""Logs that hold a model's whole state, one variable to a cell, so that it can be set again."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from revlite.engine.samples import Samples
from revlite.engine.slots import fields_of, rebuilt
from revlite.errors import RevError
from revlite.graph.node import AnyNode
from revlite.graph.types import Type
from revlite.inference.monitors import Setting, Table
from revlite.phylo.newick import as_time_tree, parse_newick, write_newick
from revlite.phylo.tree import Tree


class StateTable(Table):
    def prepare(self, setting: Setting) -> None:
        super().prepare(setting)
        self.nodes = [node for node in setting.model.free if node.name and fields_of(node.value)]

    def titles(self) -> list[str]:
        return [node.name for node in self.nodes]

    def cells(self, samples: Samples) -> tuple[list[Any], list[str]]:
        columns = [[self._cell(as_text(value)) for value in samples.values(node)] for node in self.nodes]
        return columns, ["%s"] * len(columns)


@dataclass(frozen=True)
class ModelTrace:
    """A column of such a log, without its burn-in."""

    name: str
    cells: Sequence[str]

    def __str__(self) -> str:
        return f"Trace of {self.name} ({len(self.cells)} samples after the burn-in)"


MODEL_TRACE = Type("ModelTrace", holds=ModelTrace)


def as_text(value: Any) -> str:
    """Newick for a tree, and otherwise JSON with every digit."""
    if isinstance(value, Tree):
        return write_newick(value)
    fields = fields_of(value)
    if fields is None:
        return json.dumps(value, default=lambda part: part.tolist() if isinstance(part, np.ndarray) else str(part))
    is_whole = len(fields) == 1 and np.asarray(value).dtype.kind in "bi"
    plain = {"arrays": fields} if len(fields) > 1 else np.asarray(value) if is_whole else fields[0]
    return json.dumps(plain, default=np.ndarray.tolist, separators=(",", ":"))


def from_text(text: str, node: AnyNode) -> Any:
    like = node.value
    if isinstance(like, Tree):
        tree = parse_newick(text)
        return as_time_tree(tree) if like.clock else tree
    try:
        plain = json.loads(text.lower() if text.isalpha() else text)
        arrays = plain["arrays"] if isinstance(plain, dict) else [plain]
        pairs = zip(arrays, fields_of(like) or [], strict=True)
        return rebuilt(like, [np.array(array, field.dtype).reshape(field.shape) for array, field in pairs])
    except (ValueError, TypeError, KeyError):
        raise RevError(f"'{text[:40]}' is not a value for '{node}', which now holds {node.shown()}.") from None
