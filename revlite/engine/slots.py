"""Where values live while a chain runs."""

import math
from typing import Any

import numpy as np

from revlite.jit import Vector
from revlite.jit.arrays import address, aligned
from revlite.jit.memory import WORD

Field = np.ndarray[Any, Any]
BLOCK_WORDS = 4096


def fields_of(value: Any) -> list[Field] | None:
    """A value as arrays of 64-bit words; None if it has no such form, like a string or a vector of unlike things."""
    if isinstance(value, int | float | np.ndarray | np.generic):
        return [np.asarray(value, float)]
    if isinstance(value, list):
        parts = [fields_of(element) or [] for element in value]
        forms = {
            (_frame(element), *(field.shape for field in part)) for element, part in zip(value, parts, strict=True)
        }
        if len(forms) != 1 or not parts[0]:
            return None
        return [np.stack(column) for column in zip(*parts, strict=True)]
    arrays = getattr(value, "arrays", value)
    return list(arrays) if isinstance(arrays, tuple) and all(isinstance(a, np.ndarray) for a in arrays) else None


def _frame(value: Any) -> Any:
    """What a rich value has besides its arrays, such as a tree's taxa. All values in one slot must share it."""
    return getattr(value, "frame", None)


def rebuilt(like: Any, fields: list[Field]) -> Any:
    """The value that has these fields, and is otherwise `like` another."""
    if isinstance(like, list):
        return [rebuilt(each, [field[at] for field in fields]) for at, each in enumerate(like)]
    if isinstance(like, np.ndarray):
        return fields[0].astype(like.dtype if np.isfinite(fields[0]).all() else float)
    if isinstance(like, int | float):
        number = fields[0].item()
        return type(like)(number) if math.isfinite(number) else number
    return like.with_arrays(type(like.arrays)(*map(np.copy, fields)))


class Slot:
    """A value's words. As many again follow them, and hold the value that a rejection restores."""

    __slots__ = ("address", "layout", "like", "readers", "size", "words", "writers")

    def __init__(self, words: Vector, at: int, like: Any, fields: list[Field]) -> None:
        self.words, self.address, self.size, self.like = words, at, len(words), like
        self.layout = [(field.shape, field.dtype) for field in fields]
        self.readers: list[Any] = []
        self.writers: list[Any] = []

    @property
    def is_scalar(self) -> bool:
        return len(self.layout) == 1 and not self.layout[0][0]

    def fields(self, words: Vector | None = None) -> list[Field]:
        """Views of the slot, or of a recorded copy of its words."""
        words, start, views = self.words if words is None else words, 0, []
        for shape, dtype in self.layout:
            views.append(words[start : (start := start + math.prod(shape))].view(dtype).reshape(shape))
        return views

    def read(self, words: Vector | None = None) -> Any:
        return rebuilt(self.like, self.fields(words))

    def write(self, value: Any) -> bool:
        """Whether the value had the slot's shape."""
        fields = fields_of(value) or []
        has_shape = [field.shape for field in fields] == [shape for shape, _ in self.layout]
        if not has_shape or _frame(value) != _frame(self.like):
            return False
        for view, field in zip(self.fields(), fields, strict=True):
            view[...] = field
        return True


class Heap:
    """Hands out slots from blocks that never move."""

    def __init__(self) -> None:
        self._blocks: list[Vector] = []
        self._free, self._free_at = np.zeros(0), 0

    def slot(self, like: Any) -> Slot:
        fields = fields_of(like)
        assert fields
        size = sum(field.size for field in fields)
        if len(self._free) < 2 * size:
            self._blocks.append(aligned(max(BLOCK_WORDS, 2 * size)))
            self._free, self._free_at = self._blocks[-1], address(self._blocks[-1])
        slot = Slot(self._free[:size], self._free_at, like, fields)
        if slot.is_scalar:
            slot.words[0] = like
        else:
            slot.write(like)
        self._free[size : 2 * size] = slot.words
        self._free, self._free_at = self._free[2 * size :], self._free_at + 2 * size * WORD
        return slot
