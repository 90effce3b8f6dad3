"""What a chain has recorded."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

import numpy as np

from revlite.engine.instructions import LIKELIHOOD, PRIOR
from revlite.graph.node import AnyNode
from revlite.jit import Ints, Matrix, Vector

if TYPE_CHECKING:
    from revlite.engine.sampler import Sampler


@dataclass(frozen=True)
class Samples:
    """Records of a chain: the densities, and the nodes that it was asked to watch."""

    sampler: "Sampler"
    records: Matrix

    def __len__(self) -> int:
        return len(self.records)

    @property
    def generations(self) -> Ints:
        return self.records[:, 0].astype(np.int64)

    @property
    def prior(self) -> Vector:
        return self.records[:, PRIOR]

    @property
    def likelihood(self) -> Vector:
        return self.records[:, LIKELIHOOD]

    def every(self, period: int) -> "Samples":
        return replace(self, records=self.records[self.generations % period == 0])

    def numbers(self, node: AnyNode) -> Matrix:
        """A numeric node: a row for each record, and a column for each element."""
        if node in self.sampler.columns:
            return self.records[:, self.sampler.columns[node]]
        if node not in self.sampler.lowering.changing:
            return np.tile(flattened(node.value), (len(self), 1))
        return np.array([flattened(node.value) for _ in self.visit()])

    def values(self, node: AnyNode) -> list[Any]:
        if node in self.sampler.columns:
            return list(map(self.sampler.lowering.slots[node].read, self.records[:, self.sampler.columns[node]]))
        return [node.value for _ in self.visit()]

    def visit(self) -> Iterator[int]:
        """Give the watched nodes of the chain's model each record's values in turn, and yield its generation."""
        slots = self.sampler.lowering.slots
        for record in self.records:
            for node, columns in self.sampler.columns.items():
                node.put(slots[node].read(record[columns]))
            yield int(record[0])


def flattened(value: Any) -> Vector:
    return np.concatenate([flattened(part) for part in value]) if isinstance(value, list) else np.ravel(value)
