"""How the numbers for all states and classes lie in memory, so that vector instructions can work on them."""

from typing import Annotated, Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from revlite.jit import Dims

Singles: TypeAlias = Annotated[NDArray[np.float32], Dims(1)]
Shorts: TypeAlias = Annotated[NDArray[np.uint16], Dims(1)]
ShortMatrix: TypeAlias = Annotated[NDArray[np.uint16], Dims(2)]

FEW_STATES = 4  # up to here, a transition matrix fits the registers


class Layout(NamedTuple):
    """Classes come in groups of `lanes`. A *cell* has `width` numbers, [state][lane], for one group.

    A matrix is a cell for each of its columns.
    """

    states: int
    classes: int
    lanes: int
    groups: int
    width: int

    @classmethod
    def of(cls, states: int, classes: int) -> "Layout":
        if states > FEW_STATES:
            return cls(states, classes, 1, classes, round_up(states, 4))
        lanes = 4 if classes > 2 else 1
        return cls(states, classes, lanes, round_up(classes, lanes) // lanes, states * lanes)

    def cells(self, values: NDArray[Any]) -> NDArray[np.float64]:
        """`values[..., state]` as `[..., width]`, the same in every lane."""
        cells = np.zeros((*values.shape[:-1], self.width))
        cells[..., : self.states * self.lanes] = values.repeat(self.lanes, axis=-1)
        return cells

    def by_class(self, cells: NDArray[np.float64]) -> NDArray[np.float64]:
        """`cells[..., group, width]` as `[..., class, state]`."""
        lead = cells.shape[:-2]
        split = cells[..., : self.states * self.lanes].reshape(*lead, self.groups, self.states, self.lanes)
        return split.swapaxes(-1, -2).reshape(*lead, self.groups * self.lanes, self.states)[..., : self.classes, :]


def round_up(count: int, multiple: int) -> int:
    return -(-count // multiple) * multiple
